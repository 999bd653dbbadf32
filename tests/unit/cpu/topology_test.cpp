#include "runtime/host/topology.h"

#include <gmock/gmock.h>

#include <numeric>
#include <sstream>

#include "runtime/host/memory.h"
#include "runtime/host/processor.h"

namespace benchc::cpu {
namespace {

using testing::ElementsAre;

constexpr std::int64_t mebibyte = 1 << 20;
/// Two EPYC 9654, numbered as Linux does: the second threads of all cores come after the first.
constexpr const char* big_server =
    "pack:2 l3:12(size=32MiB) l2:8(size=1MiB) core:1 pu:2(indexes=2*192:1*2)";

TEST(Topology, CountsPhysicalCoresAndTheCachesInUse) {
  const Topology machine = read_topology(big_server);
  EXPECT_FALSE(machine.is_real);
  EXPECT_EQ(machine.cores.size(), 192);
  EXPECT_EQ(machine.all_hardware_threads().size(), 384);
  EXPECT_EQ(machine.last_cache_level, 3);
  EXPECT_EQ(machine.caches_of(192).last_level_bytes, 768 * mebibyte);
  EXPECT_EQ(machine.caches_of(1).last_level_bytes, 32 * mebibyte);
  EXPECT_EQ(machine.caches_of(1).core_bytes, mebibyte);
}

TEST(Topology, PinsOnlyThreadsThatFillIt) {
  const Topology machine = read_topology(big_server);
  EXPECT_THAT(machine.places_of(192).at(1), ElementsAre(1, 193));
  EXPECT_THAT(machine.places_of(384).at(3), ElementsAre(193));
  EXPECT_TRUE(machine.places_of(96).empty());
}

TEST(Topology, GivesRanksTheirOwnCores) {
  const Topology machine = read_topology(big_server);
  for (const int ranks : {2, 7, 8}) {
    std::vector<int> taken;
    for (int rank = 0; rank < ranks; ++rank)
      std::ranges::copy(machine.share(rank, ranks).all_hardware_threads(), back_inserter(taken));
    EXPECT_EQ(taken, machine.all_hardware_threads());
  }
  EXPECT_EQ(machine.share(3, 8).caches_of(24).last_level_bytes, 96 * mebibyte);
  EXPECT_EQ(read_topology("core:2 pu:1").share(4, 5).cores.size(), 1);
}

TEST(Topology, SuitsTheSmallCoresOfAHybridChip) {
  Topology chip = read_topology("pack:1 l3:1(size=36MiB) l2:8(size=2MiB) core:1 pu:2");
  const Topology small = read_topology("pack:1 l3:1(size=36MiB) l2:4(size=4MiB) core:4 pu:1");
  for (Core core : small.cores) {
    core.last_cache = chip.cores.front().last_cache;
    chip.cores.push_back(core);
  }
  EXPECT_EQ(chip.caches_of(24).core_bytes, mebibyte);
  EXPECT_EQ(chip.caches_of(24).last_level_bytes, 36 * mebibyte);
  EXPECT_EQ(chip.places_of(24).size(), 24);
  EXPECT_EQ(chip.places_of(32).size(), 32);
}

TEST(FirstTouch, SpreadsEachTensorOverAllThreads) {
  constexpr std::int64_t page = 2 * mebibyte;
  const std::vector<ByteRange> tensors{
      {0, 4 * page}, {4 * page, 8 * page}, {4 * page, 4 * page}, {12 * page, 100}};
  EXPECT_THAT(first_touchers(13 * page, 4, tensors),
              ElementsAre(0, 1, 2, 3, 0, 0, 1, 1, 2, 2, 3, 3, 3));
}

TEST(ProcessorName, TellsArmModelsApart) {
  const auto name = [](const std::string& part) {
    return processor_name(std::istringstream(
        "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: " + part + "\n\n"));
  };
  EXPECT_EQ(name("0xd4f"), "Arm Neoverse V2");
  EXPECT_EQ(name("0xfff"), "Arm processor 0x41:0xfff");
  EXPECT_EQ(processor_name(std::istringstream("model\t: 1\nmodel name\t: Chip 9\n")), "Chip 9");
}

}  // namespace
}  // namespace benchc::cpu
