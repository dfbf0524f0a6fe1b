element_test_sources += files('cascade_test.cpp')
