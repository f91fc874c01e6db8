# The page's files, with the libraries that it takes from the system, gathered where profctl looks for them.
set(folder ${PROJECT_BINARY_DIR}/share/profd/report)
file(MAKE_DIRECTORY ${folder})
file(GLOB page_files CONFIGURE_DEPENDS page/*.html page/*.css page/*.js)
foreach(page_file ${page_files})
    configure_file(${page_file} ${folder}/ COPYONLY)
endforeach()

function(take_library name script package)
    find_file(${name}_script ${script} PATHS /usr/share/javascript/${name} /usr/share/nodejs/${name}/dist REQUIRED)
    find_file(${name}_licence copyright PATHS /usr/share/doc/${package} NO_DEFAULT_PATH REQUIRED)
    configure_file(${${name}_script} ${folder}/${script} COPYONLY)
    configure_file(${${name}_licence} ${folder}/${name}.licence COPYONLY)
endfunction()

take_library(chart.js chart.min.js libjs-chart.js)
take_library(d3-hierarchy d3-hierarchy.min.js node-d3-hierarchy)
install(DIRECTORY ${folder} DESTINATION share/profd)
