bench_sources += files()
