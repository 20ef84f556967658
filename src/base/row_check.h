#pragma once

#include <span>
#include <string_view>

#include "base/field.h"

// Tells damaged values from sound ones. A Datum that is read as another kind gives nonsense.
namespace hotspring {

// A null has no type, though a list's items may be null.
bool has_type(Datum value, FieldType type);

// Whether `row` is a put_datum for each of `fields`, null or of its type.
bool is_row_of(std::span<const Field> fields, std::string_view row);

}  // namespace hotspring
