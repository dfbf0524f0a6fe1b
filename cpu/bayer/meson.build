cpu_sources += files('operator.cpp')
