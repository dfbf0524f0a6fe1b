element_test_sources += files('convolve_test.cpp')
