# Turns NAME.sql into NAME.sql.h. What follows a line "-- name: foo" becomes the C string sql_foo, without its comments.
function finish() {
    if (name)
        print "    \"\";"
}
/^-- name: / {
    finish()
    name = $3
    print "static const char sql_" name "[] ="
    next
}
name && !/^ *(--|$)/ {
    gsub(/[\\"?]/, "\\\\&")
    print "    \"" $0 "\\n\""
}
END { finish() }
