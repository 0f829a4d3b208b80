//! Converts an array to the wider type that later values of its column required.

use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, ListArray, MapArray, StringArray, StructArray, new_null_array};
use arrow_schema::DataType as ArrowType;

use super::fixed_point::{create_array_from_counts, format_decimal, get_scale, get_unit_nanos, list_counts};
use super::scalar::format_temporal;

/// `target` must have the structure of `array`, and must represent each of its values exactly.
pub fn widen_array(array: &ArrayRef, target: &ArrowType) -> ArrayRef {
    let (source, nulls) = (array.data_type(), array.nulls().cloned());
    match target {
        _ if source == target => Arc::clone(array),
        _ if array.null_count() == array.len() => new_null_array(target, array.len()),
        ArrowType::Struct(fields) => {
            let members = array.as_struct().columns().iter().zip(fields);
            let members = members.map(|(member, field)| widen_array(member, field.data_type()));
            Arc::new(StructArray::new(fields.clone(), members.collect(), nulls))
        }
        ArrowType::List(field) => {
            let list = array.as_list::<i32>();
            let items = widen_array(list.values(), field.data_type());
            Arc::new(ListArray::new(Arc::clone(field), list.offsets().clone(), items, nulls))
        }
        ArrowType::Map(field, _) => {
            let map = array.as_map();
            let entries = widen_array(&(Arc::new(map.entries().clone()) as ArrayRef), field.data_type());
            Arc::new(MapArray::new(
                Arc::clone(field),
                map.offsets().clone(),
                entries.as_struct().clone(),
                nulls,
                false,
            ))
        }
        ArrowType::Utf8 => {
            let has_offset = matches!(source, ArrowType::Timestamp(_, Some(_)));
            let format_count = |count: i128| match source {
                ArrowType::Decimal128(..) => format_decimal(count, get_scale(source)),
                _ => format_temporal(count * get_unit_nanos(source), has_offset, source),
            };
            let counts = list_counts(array).into_iter().enumerate();
            let texts = counts.map(|(index, count)| array.is_valid(index).then(|| format_count(count)));
            Arc::new(texts.collect::<StringArray>())
        }
        _ => {
            let (source_scale, target_scale) = (get_scale(source), get_scale(target));
            let factor = 10_i128.pow(source_scale.abs_diff(target_scale) as u32);
            let rescale = |count| if source_scale < target_scale { count * factor } else { count / factor };
            create_array_from_counts(list_counts(array).into_iter().map(rescale).collect(), nulls, target)
        }
    }
}
