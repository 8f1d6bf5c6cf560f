// The half of the translator that gives names their registers and addresses.
#include "tests/simulator/ptx/translator.hpp"

namespace simulator {
namespace {

// Stands for the address of the shared array whose size is given at the launch, until the other arrays are placed.
constexpr uint64_t kLaunchArray = 0xfeedc0de00000000;

int held_bytes(int bytes) { return bytes == 8 ? 8 : 4; }

int64_t claim(int64_t& used, int64_t bytes, int64_t alignment) {
  const int64_t start = (used + alignment - 1) / alignment * alignment;
  used = start + bytes;
  return start;
}

using Fill = decltype(Program::Special::fill);

template <class Function>
Fill filler(Function /*function*/) {
  return [](const Warp& warp, uint32_t* values) {
    for (uint32_t lane = 0; lane < kLanes; ++lane) values[lane] = Function{}(warp, lane);
  };
}

template <uint32_t Extent::* Axis>
void add_axis(std::map<std::string, Fill, std::less<>>& fills, const std::string& axis) {
  fills["%ntid." + axis] = filler([](const Warp& warp, uint32_t) { return warp.block().launch->block.*Axis; });
  fills["%nctaid." + axis] = filler([](const Warp& warp, uint32_t) { return warp.block().launch->grid.*Axis; });
  fills["%ctaid." + axis] = filler([](const Warp& warp, uint32_t) { return warp.block().index.*Axis; });
  fills["%tid." + axis] = filler([](const Warp& warp, uint32_t lane) {
    const Extent shape = warp.block().launch->block;
    const uint32_t thread = warp.thread(0) + lane;
    if (shape.y * shape.z == 1) return Extent{thread, 0, 0}.*Axis;
    return Extent{thread % shape.x, thread / shape.x % shape.y, thread / shape.x / shape.y}.*Axis;
  });
}

Fill special_register(std::string_view name) {
  static const auto fills = [] {
    std::map<std::string, Fill, std::less<>> all{
        {"WARP_SZ", filler([](const Warp&, uint32_t) { return kLanes; })},
        {"%warpid", filler([](const Warp& warp, uint32_t) { return warp.index(); })},
        {"%laneid", filler([](const Warp&, uint32_t lane) { return lane; })},
        {"%lanemask_eq", filler([](const Warp&, uint32_t lane) { return 1U << lane; })},
        {"%lanemask_lt", filler([](const Warp&, uint32_t lane) { return ~(~0U << lane); })},
        {"%lanemask_le", filler([](const Warp&, uint32_t lane) { return ~(~1U << lane); })},
        {"%lanemask_gt", filler([](const Warp&, uint32_t lane) { return ~1U << lane; })},
        {"%lanemask_ge", filler([](const Warp&, uint32_t lane) { return ~0U << lane; })}};
    add_axis<&Extent::x>(all, "x");
    add_axis<&Extent::y>(all, "y");
    add_axis<&Extent::z>(all, "z");
    return all;
  }();
  const auto found = fills.find(name);
  return found == fills.end() ? nullptr : found->second;
}

}  // namespace

Slot Translator::temporary(int bytes) { return claim(program_.register_bytes, kLanes * held_bytes(bytes), 64); }

Slot Translator::carry() { return carry_ != kNoSlot ? carry_ : carry_ = temporary(4); }

Slot Translator::constant(uint64_t value, int bytes) {
  Slot& slot = constants_[{value, held_bytes(bytes)}];
  if (slot == kNoSlot) {
    slot = temporary(bytes);
    program_.constants.push_back({slot, held_bytes(bytes), value});
  }
  return slot;
}

// The parameters of a call lie in local memory.
Translator::Symbol Translator::place(const Variable& variable) {
  const auto within = [&](Space space, int64_t& used) {
    return Symbol{space, static_cast<uint64_t>(claim(used, variable.bytes, variable.alignment)), 0};
  };
  if (variable.space == Space::registers) return {Space::registers, kNoSlot, held_bytes(variable.type.bytes)};
  if (variable.space == Space::global) return {Space::global, module_.address_of(variable), 0};
  if (variable.space == Space::shared)
    return variable.bytes == 0 ? Symbol{Space::shared, kLaunchArray, 0} : within(Space::shared, program_.shared_bytes);
  if (variable.space == Space::local || scopes_.size() > 1) return within(Space::local, program_.local_bytes);
  const Symbol symbol = within(Space::parameter, program_.parameter_bytes);
  program_.parameters.push_back({static_cast<int64_t>(symbol.place), variable.bytes});
  return symbol;
}

void Translator::declare(const Variable& variable) {
  const std::string name(variable.name);
  auto& symbols = scopes_.back().symbols;
  if (variable.copies == 0) symbols[name] = place(variable);
  for (int64_t i = 0; i < variable.copies; ++i) symbols[name + std::to_string(i)] = place(variable);
}

Translator::Symbol Translator::look_up(std::string_view name) {
  const std::string key(name);
  for (auto scope = scopes_.rbegin(); scope != scopes_.rend(); ++scope) {
    const auto found = scope->symbols.find(key);
    if (found == scope->symbols.end()) continue;
    Symbol& symbol = found->second;
    if (symbol.space == Space::registers && symbol.place == kNoSlot) symbol.place = temporary(symbol.bytes);
    return symbol;
  }
  const Fill fill = special_register(name);
  if (fill == nullptr) return scopes_.front().symbols[key] = place(module_.variable(name));
  program_.specials.push_back({temporary(4), fill});
  return scopes_.front().symbols[key] = {Space::registers, program_.specials.back().slot, 4};
}

Slot Translator::source(const Operand& operand, Type type) {
  if (is_number(operand.name)) {
    const uint64_t bits = bits_of(operand.name);
    return constant(type.kind == Type::predicate ? bits & 1U : bits, type.bytes);
  }
  const Symbol symbol = look_up(operand.name);
  if (symbol.space != Space::registers) return constant(symbol.place + operand.offset, type.bytes);
  const auto slot = static_cast<Slot>(symbol.place);
  if (symbol.bytes == held_bytes(type.bytes) && !operand.negated) return slot;
  const Slot changed = temporary(type.bytes);
  if (operand.negated) {
    emit_lanewise([](uint32_t flag) { return flag ^ 1U; }, {changed, slot});
  } else if (symbol.bytes == 8) {
    emit_lanewise([](uint64_t value) { return static_cast<uint32_t>(value); }, {changed, slot});
  } else {
    emit_lanewise([](uint32_t value) { return uint64_t{value}; }, {changed, slot});
  }
  return changed;
}

Slot Translator::target(const Operand& operand, Type type) {
  if (operand.name == "_") return temporary(type.bytes);
  const Symbol symbol = look_up(operand.name);
  if (symbol.space != Space::registers || symbol.bytes < type.bytes) unknown();
  const auto slot = static_cast<Slot>(symbol.place);
  if (symbol.bytes == held_bytes(type.bytes)) return slot;
  return widenings_.emplace_back(Widening{slot, temporary(4), type.is_signed()}).from;
}

Instruction& Translator::emit_access(Handler handler, Space space, const Operand& address, std::vector<Slot> slots,
                                     int bytes) {
  const Space home = is_number(address.name) ? Space::registers : look_up(address.name).space;
  if (home != Space::registers) {
    space = home;
  } else if (space == Space::parameter && call_depth_ > 0) {
    space = Space::local;
  }
  if (bytes > 16) unknown();
  if (space == Space::shared || space == Space::generic) program_.shared_grain = std::min(program_.shared_grain, bytes);
  slots.insert(slots.begin(), source({.name = address.name}, kAddress));
  Instruction& instruction = emit(handler, slots);
  instruction.space = space;
  instruction.number = address.offset;
  instruction.unchecked = blank_.source >= 0 && program_.sources[blank_.source].in_library;
  return instruction;
}

Program Translator::finish() && {
  const int64_t launch_array = claim(program_.shared_bytes, 0, 16);
  claim(program_.local_bytes, 0, 16);
  for (Program::Constant& constant : program_.constants) {
    if (constant.value >> 32U == kLaunchArray >> 32U) constant.value += launch_array - kLaunchArray;
  }
  return std::move(program_);
}

}  // namespace simulator
