#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "definitions/lookup.h"
#include "expression/expression.h"

namespace hotspring {

class Model;

// How some features follow from a row's inputs: levels of reads, with the steps between them that
// turn what was read into the next keys, and at last into the values. It is the same online and
// offline, and `Evaluator` runs it. Entities are indexes into Plan::entities.
struct ReadPlan {
  // In place of a visit: the row itself.
  static constexpr std::size_t kRow = SIZE_MAX;

  // What a read must give for each row: a join key, or a field of the request.
  struct Input : Field {
    std::optional<std::size_t> entity;  // of a join key
    std::size_t part = 0;               // of that entity's keys
    std::string time_format;
    std::string needed_by;  // the first feature that needs it, as "view:feature"
    std::size_t step = 0;
  };

  // The time that a visit reads at.
  enum class Moment : std::uint8_t {
    read,     // T
    request,  // the request's own
    before,   // a microsecond before that
  };

  // Reads of one type of entity: for each row, or for each entity of another visit.
  struct Visit {
    std::size_t entity = 0;
    // The row names it by its join keys, so there is one for each row, even if the key is null.
    bool own = false;
    std::size_t from = kRow;       // the visit whose entities give the keys
    std::vector<std::size_t> key;  // steps, one for each join key
    Moment moment = Moment::read;
    std::string feature;  // the first that makes it, as "view:feature"
    std::size_t level = 0;
    std::vector<std::size_t> stored;  // its steps that are `Stored`
  };

  // The rules of steps.
  struct Given {};
  // Finds the entities of the step's visit. It has no values.
  struct Keys {};
  struct KeyPart {
    std::size_t part;
  };
  // The index of a feature that is not linked, or an attribute's name. A read gives its values.
  struct Stored {
    std::variant<std::size_t, std::string> name;
  };
  struct Computed {
    Expression expression;
    std::vector<std::size_t> inputs;  // steps
  };
  // A lookup's value, from those that `step` has for the entities of `visit`.
  struct Gathered {
    std::size_t visit;
    std::size_t step;
    Lookup lookup;
  };

  // A model's prediction for each row.
  struct Scored {
    std::shared_ptr<const Model> model;  // if it is null, running the step fails
    std::vector<std::size_t> inputs;     // steps
    std::string feature;                 // as "view:feature"
  };

  // It has a value for each entity of its visit, which for an own one is for each row.
  struct Step {
    std::variant<Given, Keys, KeyPart, Stored, Computed, Gathered, Scored> rule;
    std::size_t visit = kRow;
    std::size_t level = 0;  // the first at which its values are known
    FieldType type;
    Value fallback;  // a stored value has had its own
  };

  // Its steps run in order, and then its visits are read together. The last has no visits.
  struct Level {
    std::vector<std::size_t> steps;
    std::vector<std::size_t> visits;        // each is own, or has stored steps
    std::chrono::nanoseconds model_time{};  // about what its models take for one row
  };

  std::vector<Input> inputs;
  std::vector<Visit> visits;
  std::vector<Step> steps;
  std::vector<Level> levels;
  std::vector<std::size_t> outputs;  // for each value that was asked for, its step

  // Whether every value is read as it is from the row's own entities, which needs no evaluator.
  bool is_plain = true;
  // Whether a key may be a list, so that one row may visit many entities.
  bool fans_out = false;
};

// Those joins of a source whose keys are known together. The inputs are stored fields of the event,
// earlier stages' columns among them, and its time is both T and the request's.
struct JoinStage {
  ReadPlan reads;
  std::vector<Field> columns;  // for each output
};

}  // namespace hotspring
