element_test_sources += files('bayer_test.cpp')
