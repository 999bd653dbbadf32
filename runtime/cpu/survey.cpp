#include <cstring>

#include "runtime/cpu/kernels.h"
#include "runtime/host/threads.h"

namespace benchc::cpu {

Survey survey_values(Address first, DType dtype, std::int64_t count, int threads) {
  const SurveyWords words(dtype, count);
  const auto word_at = [first](std::int64_t index) {
    std::uint64_t word = 0;
    std::memcpy(&word, first + index * 8, sizeof word);
    return word;
  };
  const std::int64_t last = words.count - 1;
  threads = useful_threads(3 * static_cast<double>(last), threads);
  std::vector<SurveyPart> parts(threads);
  parallel_ranges(threads, last, [&](std::int64_t begin, std::int64_t end, int thread) {
    SurveyPart part;
    for (std::int64_t index = begin; index < end; ++index) part.add(words, word_at(index), index);
    parts[thread] = part;
  });
  parts.front().add(words, word_at(last) & words.last, last);

  Survey survey;
  for (const SurveyPart& part : parts) part.add_to(survey, words);
  return survey;
}

}  // namespace benchc::cpu
