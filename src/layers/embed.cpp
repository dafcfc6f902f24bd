#include "autodiff/layers/embed.hpp"

#include "autodiff/ops/arithmetic.hpp"
#include "autodiff/ops/dropout.hpp"
#include "autodiff/ops/embedding.hpp"
#include "autodiff/ops/rearrange.hpp"
#include "layers/hashed_rows.hpp"
#include "layers/repeatable.hpp"
#include "ops/check.hpp"

namespace autodiff {
namespace {

class EmbedLayer final : public RepeatableLayer {
 public:
  /// With a salt, ids are hashed.
  EmbedLayer(EmbedOptions options, std::optional<std::uint32_t> salt)
      : options_(std::move(options)), salt_(salt) {
    const Check check(salt ? "HashEmbed" : "Embed");
    check.at_least("rows", options_.rows, 1);
    check.at_least("out", options_.out, 1);
    check.at_least("column", options_.column, 0);
    check.at_least("columns", options_.columns, 1);
    check.probability("dropout", options_.dropout);
  }

  [[nodiscard]] std::string kind() const override { return salt_ ? "HashEmbed" : "Embed"; }
  [[nodiscard]] Reads reads() const override { return Reads::ids; }
  [[nodiscard]] bool is_rowwise() const override { return options_.dropout == 0; }

  Width setup(Setup& setup, Width /*input*/) override {
    table_ = setup.parameter("weight", {options_.rows, options_.out}, options_.init,
                             {options_.out, options_.out});
    return options_.out;
  }

  [[nodiscard]] Var forward(const Var& ids) const override {
    Tape& tape = ids.tape();
    Var y = gather_add(tape.parameter(table_), rows_of(ids).with_layout(ids.layout()));
    if (options_.dropout == 0 || tape.mode() != Mode::train) return y;
    const Var all = tape.input(ones({options_.out}, y.dtype(), y.device()));
    return y * dropout(all, options_.dropout);
  }

 private:
  [[nodiscard]] Var rows_of(const Var& ids) const {
    const Index column = options_.column;
    if (salt_) return apply(HashedRows{column, *salt_, options_.rows}, ids);
    const Index last = Shape{column}.size() + Shape{options_.columns}.size() - 1;
    if (ids.rank() == 1 && last == 0) return ids;
    if (ids.rank() != 2 || last >= ids.shape(1)) {
      fail<ShapeError>("the ids are {}, which has no column {}", ids.shape(), last);
    }
    return slice(ids, {.axis = 1, .start = column, .stop = last + 1});
  }

  EmbedOptions options_;
  std::optional<std::uint32_t> salt_;
  Parameter table_;
};

}  // namespace

Embed::Embed(const EmbedOptions& options) : Model(EmbedLayer(options, std::nullopt)) {}

HashEmbed::HashEmbed(const HashEmbedOptions& options)
    : Model(
          EmbedLayer({options.rows, options.out, options.column, 1, options.dropout, options.init},
                     options.salt)) {}

}  // namespace autodiff
