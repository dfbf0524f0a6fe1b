cpu_sources += files('demosaic.cpp', 'operator.cpp', 'rows.cpp')
