// What nearly every test includes, beyond the product's standard headers.
#include "build-aux/precompiled.h"

#include <gtest/gtest.h>

#include <fstream>
#include <future>
#include <random>
