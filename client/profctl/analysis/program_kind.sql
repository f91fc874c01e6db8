-- The executable with the most CPU time. That is the root of its stacks, where its libraries are not.
-- name: busiest_executable
SELECT m.name, m.path,
       (SELECT file FROM functions WHERE run_id = :run AND module_id = m.id AND file NOT LIKE '/usr/include/%'
        ORDER BY total_ns DESC LIMIT 1)
FROM functions AS f JOIN modules AS m ON m.id = f.module_id
WHERE f.run_id = :run AND m.name NOT GLOB '[[]*' AND m.name NOT GLOB '*.so' AND m.name NOT GLOB '*.so.*'
ORDER BY f.total_ns - coalesce(f.wait_total_ns, 0) DESC LIMIT 1

-- name: cannot_be_traced
SELECT EXISTS (SELECT 1 FROM function_stats WHERE run_id = :run
               AND (module IN ('[jit]', 'libjvm.so') OR module GLOB 'libnode.so*' OR function GLOB 'runtime.*'))
       OR NOT EXISTS (SELECT 1 FROM modules WHERE run_id = :run AND (name GLOB 'libc.so*' OR name GLOB 'ld-linux*'))

-- name: command
SELECT substr(command, 1, instr(command || ' ', ' ') - 1) FROM runs WHERE id = :run

-- name: was_counted
SELECT count(calls) OR EXISTS (SELECT 1 FROM gaps WHERE run_id = :run AND missing = 'calls')
FROM function_stats WHERE run_id = :run

-- The virtual machine, if a tenth of the CPU time was in code that has no name.
-- name: machine_without_names
SELECT CASE WHEN max(module = 'libjvm.so') THEN 'java' WHEN max(module = 'node' OR module GLOB 'libnode.so*') THEN 'node' END
FROM function_stats WHERE run_id = :run GROUP BY run_id
HAVING total(cpu_self_ns * (function = '[unknown]')) > total(cpu_self_ns) / 10
