cuda_sources += files('operator.cpp')
