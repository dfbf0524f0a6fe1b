core_sources += files('kernel_text.cpp', 'kernel_tokens.cpp')
