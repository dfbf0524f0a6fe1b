cpu_sources += files('operator.cpp', 'rows.cpp')
