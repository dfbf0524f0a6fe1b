core_sources += files('filter.cpp', 'kernel_text.cpp', 'kernel_tokens.cpp', 'pass.cpp')
