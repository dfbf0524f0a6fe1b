cpu_sources += files('operator.cpp', 'scan.cpp', 'tables.cpp')
