// Failures of the CUDA driver that a test brings about.

#pragma once

// Causes a fatal fault in the primary context of GPU 0, which must be open. The simulator is told to act one out, and a
// real card runs a kernel that stores to a bad address. Only this process is harmed, and it can use no GPU again.
void lose_device(void);
