// cvt, between integers, floats and the 16-bit floats.
#include <cmath>
#include <limits>

#include "tests/simulator/instructions/instructions.hpp"
#include "tests/simulator/instructions/narrow_floats.hpp"

namespace simulator {
namespace {

// NaN gives zero, or the sign bit alone if either type is 64 bits wide. What is out of range gives the nearest value.
template <class To, class From>
To saturated(From value) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(value))
    return sizeof(To) == 8 || sizeof(From) == 8 ? static_cast<To>(To{1} << (8 * sizeof(To) - 1)) : 0;
  if (value >= static_cast<From>(Limits::max())) return Limits::max();
  return value <= static_cast<From>(Limits::min()) ? Limits::min() : static_cast<To>(value);
}

// Applies .rni, .rzi, .rmi or .rpi.
template <class Real>
Slot whole_number(Translator& code, Slot value) {
  const std::string_view mode = code.statement().take_any({"rni", "rzi", "rmi", "rpi"});
  if (mode.empty()) return value;
  const std::vector<Slot> slots{code.temporary(sizeof(Real)), value};
  if (mode == "rni") code.emit_lanewise([](Real a) { return std::nearbyint(a); }, slots);
  if (mode == "rzi") code.emit_lanewise([](Real a) { return std::trunc(a); }, slots);
  if (mode == "rmi") code.emit_lanewise([](Real a) { return std::floor(a); }, slots);
  if (mode == "rpi") code.emit_lanewise([](Real a) { return std::ceil(a); }, slots);
  return slots.front();
}

template <class To, class From>
Handler converter() {
  if constexpr (std::is_floating_point_v<From> && std::is_integral_v<To>) {
    constexpr auto kConvert = [](From a) { return saturated<To>(a); };
    return Lanewise<std::remove_const_t<decltype(kConvert)>>::run;
  } else {
    constexpr auto kConvert = [](From a) { return static_cast<To>(a); };
    return Lanewise<std::remove_const_t<decltype(kConvert)>>::run;
  }
}

void convert_plain(Translator& code, Type to, Type from) {
  Slot value = code.source(1, from);
  if (from.kind == Type::real)
    value = from.bytes == 8 ? whole_number<double>(code, value) : whole_number<float>(code, value);
  Handler handler = nullptr;
  with_integer<int8_t, uint8_t, float, double>(code, to, [&]<class To>() {
    with_integer<int8_t, uint8_t, float, double>(code, from, [&]<class From>() { handler = converter<To, From>(); });
  });
  const Slot result = code.target(0, to);
  apply_rounding(code.statement(), code.emit(handler, {result, value}));
  if (to.kind == Type::real && to.bytes == 4) apply_limits(code, result);
  if (to.is_integer() && from.kind == Type::real) code.statement().take("sat");
}

template <float (*Widen)(uint32_t), uint32_t (*Narrow)(float)>
void convert_narrow(Translator& code, Type to, Type from) {
  if (to.kind == Type::real && to.bytes == 4 && from.bytes == 2) {
    code.compute([](uint32_t a) { return Widen(a); });
  } else if (from.kind != Type::real || from.bytes != 4 || !code.statement().take("rn")) {
    code.unknown();
  } else if (to.bytes == 2) {
    code.compute([](float a) { return Narrow(a); });
  } else {
    code.compute([](float high, float low) { return Narrow(high) << 16U | Narrow(low); });
  }
}

}  // namespace

bool translate_conversion(Translator& code) {
  if (code.statement().opcode != "cvt") return false;
  const Type to = code.statement().type(0);
  const Type from = code.statement().type(1);
  if (to.kind == Type::half || from.kind == Type::half) {
    convert_narrow<from_half, to_half>(code, to, from);
  } else if (to.kind == Type::bfloat || from.kind == Type::bfloat) {
    convert_narrow<from_bfloat, to_bfloat>(code, to, from);
  } else {
    convert_plain(code, to, from);
  }
  return true;
}

}  // namespace simulator
