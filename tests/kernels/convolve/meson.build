kernel_test_sources += files('kernel_text_test.cpp')
