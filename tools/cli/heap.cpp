// So that `convert` can keep any large array on disk. The other forms of the operators call these.
#include "smoothcut/spilling.hpp"

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
void* operator new(std::size_t bytes) { return smoothcut::allocate_pageable(bytes); }
void operator delete(void* memory) noexcept { smoothcut::release_pageable(memory); }
void operator delete(void* memory, std::size_t /*bytes*/) noexcept { smoothcut::release_pageable(memory); }
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
