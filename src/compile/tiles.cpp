// Runs a fused loop. The strided engine hands over dense tiles, and the steps go through each in
// blocks that are small enough for the registers to stay in L1.

#include <algorithm>

#include "compile/program.hpp"

namespace autodiff::compiler {
namespace {

constexpr Index register_file_bytes = 32 << 10;
constexpr Index block_bytes = 2048;
constexpr std::size_t max_places = 128;

void run_steps(const instruction::Tiles& tiles, void* const* addresses, const strided::Tile& tile) {
  alignas(64) std::array<std::byte, register_file_bytes> registers;
  const Index bytes =
      std::min(block_bytes, register_file_bytes / std::max(1, tiles.registers) / 128 * 128);
  const Index block = bytes / tiles.element_bytes;
  const std::size_t streams = tiles.streams.size();
  std::array<void*, 2 * max_places> at;
  std::array<Index, strided::max_operands> advances;
  std::size_t next = 0;
  for (; next < streams; ++next) {
    at[next] = tile.data[next];
    advances[next] = block * static_cast<Index>(size_of(tiles.streams[next].dtype));
  }
  for (; next < tiles.places.size(); ++next) at[next] = address(addresses, tiles.places[next]);
  for (int i = 0; i < tiles.registers; ++i) at[next++] = registers.data() + i * bytes;

  for (Index left = tile.count;; left -= block) {
    const Index count = std::min(left, block);
    for (const Step& step : tiles.steps) {
      step.loop(step.settings, count, at[step.y.slot], at[step.x[0].slot], at[step.x[1].slot],
                at[step.x[2].slot]);
    }
    if (left <= block) return;
    for (std::size_t i = 0; i < streams; ++i) at[i] = static_cast<char*>(at[i]) + advances[i];
  }
}

}  // namespace

void run_tiles(const instruction::Tiles& tiles, void* const* addresses) {
  std::array<void*, strided::max_operands> data{};
  for (std::size_t i = 0; i < tiles.streams.size(); ++i)
    data[i] = address(addresses, tiles.places[i]);
  if (tiles.steps.empty() && !tiles.divisor) {
    return strided::copy(tiles.shape, data[0], tiles.streams[0].strides, data[1], tiles.streams[1]);
  }
  const auto steps = [&](const strided::Tile& tile) { run_steps(tiles, addresses, tile); };
  const strided::Kernel kernel = steps;
  strided::Plan(tiles.shape, tiles.streams, tiles.inputs, {.divisor = tiles.divisor.value_or(1)})
      .run(data, tiles.steps.empty() ? nullptr : &kernel);
}

}  // namespace autodiff::compiler
