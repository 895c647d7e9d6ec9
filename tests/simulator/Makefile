# Builds the stand-in CUDA driver and its self-test. `./dev simulator` runs this from the root of the checkout.

HERE := tests/simulator
OUT := target/sim
TOOLKIT := $(dir $(PLINTH_NVCC))../targets/x86_64-linux

CXXFLAGS := -std=c++20 -O2 -g1 -fPIC -fvisibility=hidden -march=x86-64-v2 -fcf-protection=none -U_FORTIFY_SOURCE \
  -Wall -Wextra -Werror -MMD -MP -I$(HERE)
LDFLAGS := -pthread -Wl,--script=$(HERE)/runtime/shared_memory.ld,-z,defs,-z,nodelete

# Kernels call runtime/sanitizer.cpp at each memory access and each undefined operation. No sanitizer library is
# linked, so the result loads into any process and installs no signal handlers. Tail calls would hide source
# lines from its reports.
KERNEL_FLAGS := -x c++ -Ikernels -include shim/cuda_shim.h -Wno-unknown-pragmas -fno-strict-aliasing \
  -fsanitize=kernel-address --param=asan-instrumentation-with-call-threshold=0 --param=asan-globals=1 \
  -fsanitize=alignment,bounds-strict,shift,signed-integer-overflow,integer-divide-by-zero \
  -fno-sanitize-recover=all -fno-optimize-sibling-calls
CHECKED_CALLS := $(foreach name,memcpy memmove memset __assert_fail,--redefine-sym $(name)=checked_$(name:__%=%))

objects = $(patsubst %,$(OUT)/objects/%.o,$(wildcard $(1)))
SIMULATOR := $(call objects,$(HERE)/runtime/*.cpp $(HERE)/driver/*.cpp)
MODULES := $(shell find kernels -name '*.cu')
KERNELS := $(call objects,$(MODULES))
SELFTEST := $(call objects,$(HERE)/selftest/*.cpp $(HERE)/selftest/*.cu)

# The driver for fuzzing differs in the kernels that read untrusted bytes, which call coverage.cpp at each basic block.
DECODERS := $(filter kernels/parquet/read/% kernels/parquet/format/%,$(MODULES)) \
  $(wildcard kernels/codec/*/decompress*.cu) kernels/codec/plain_size.cu
TRACED := $(DECODERS:%=$(OUT)/traced/%.o) $(call objects,tests/fuzz/coverage.cpp)

.DELETE_ON_ERROR:
.PHONY: driver traced selftest
driver: $(OUT)/libcuda.so
traced: $(OUT)/traced/libcuda.so
selftest: $(OUT)/selftest

$(OUT)/libcuda.so: $(SIMULATOR) $(KERNELS)
$(OUT)/traced/libcuda.so: $(SIMULATOR) $(TRACED) $(filter-out $(call objects,$(DECODERS)),$(KERNELS))
$(OUT)/libcuda.so $(OUT)/traced/libcuda.so:
	$(CXX) -shared -Wl,-soname,libcuda.so.1 $(LDFLAGS) $^ -o $@
	ln -sf libcuda.so $@.1

$(OUT)/selftest: $(SIMULATOR) $(SELFTEST)
	$(CXX) -pie $(LDFLAGS) $^ -o $@

$(OUT)/objects/%.cpp.o: %.cpp $(HERE)/Makefile
	mkdir -p $(@D)
	$(CXX) $(CXXFLAGS) -isystem $(TOOLKIT)/include -c $< -o $@

define compile_kernel
mkdir -p $(@D)
$(CXX) $(CXXFLAGS) $(KERNEL_FLAGS) $(1) -c $< -o $@
objcopy $(CHECKED_CALLS) $@
endef

$(OUT)/objects/%.cu.o: %.cu $(HERE)/Makefile
	$(call compile_kernel)

$(OUT)/traced/%.cu.o: %.cu $(HERE)/Makefile
	$(call compile_kernel,-fsanitize-coverage=trace-pc)

-include $(patsubst %.o,%.d,$(SIMULATOR) $(KERNELS) $(TRACED) $(SELFTEST))
