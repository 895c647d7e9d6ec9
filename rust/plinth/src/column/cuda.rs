//! A column as kernels read it. `kernels/column/view.cuh` is the other half.

use super::abi::{ColumnView, NewPositions, Positions, Storage};
use super::{Column, DataType, Offsets};
use crate::Result;
use crate::device::{Input, Output, Work};

impl Storage {
    pub(crate) fn of(data_type: &DataType) -> Self {
        let by_width = |choices: &[Self], width: u64| choices[width.ilog2() as usize];
        match (data_type, data_type.byte_width()) {
            (DataType::Null, _) => Self::Null,
            (DataType::Boolean, _) => Self::Bits,
            (DataType::FixedBinary(_) | DataType::Binary | DataType::String, _) => Self::Strings,
            (_, None) => Self::Opaque,
            (_, Some(width)) if data_type.is_float() => by_width(&[Self::F16, Self::F32, Self::F64], width / 2),
            (_, Some(width)) if data_type.is_unsigned() => {
                by_width(&[Self::U8, Self::U16, Self::U32, Self::U64], width)
            }
            (_, Some(width)) => by_width(&[Self::I8, Self::I16, Self::I32, Self::I64, Self::I128, Self::I256], width),
        }
    }

    /// Whether each value is a number that fits one word.
    pub(crate) fn fits_a_word(self) -> bool {
        self <= Self::F64
    }
}

impl ColumnView {
    /// In place of a column. None of its rows is null, and as a selection it takes them all.
    pub(crate) const ABSENT: Self = Self {
        values: Input::EMPTY,
        validity: Input::EMPTY,
        offsets: Positions { narrow: Input::EMPTY, wide: Input::EMPTY },
        first_row: 0,
        rows: 0,
        width: 0,
        storage: Storage::Opaque,
    };
}

impl NewPositions {
    pub(crate) const EMPTY: Self = Self { narrow: Output::EMPTY, wide: Output::EMPTY };
}

impl Work<'_> {
    /// Names a column's own buffers, which kernels read.
    pub fn column(&mut self, column: &Column) -> Result<ColumnView> {
        Ok(ColumnView {
            values: self.optional_input(column.values())?,
            validity: self.optional_input(column.validity())?,
            offsets: self.positions(column.offsets())?,
            first_row: column.offset(),
            rows: column.len(),
            width: column.data_type().byte_width().unwrap_or(0) as u32,
            storage: Storage::of(column.data_type()),
        })
    }

    pub fn optional_column(&mut self, column: Option<&Column>) -> Result<ColumnView> {
        column.map_or(Ok(ColumnView::ABSENT), |column| self.column(column))
    }

    /// A table of the views of some columns.
    pub fn columns<'a>(&mut self, columns: impl IntoIterator<Item = &'a Column>) -> Result<Input<ColumnView>> {
        let views = columns.into_iter().map(|column| self.column(column)).collect::<Result<Vec<_>>>()?;
        self.table(&views)
    }

    /// Names offsets or row numbers that kernels read.
    pub fn positions(&mut self, stored: Option<&Offsets>) -> Result<Positions> {
        let none = ColumnView::ABSENT.offsets;
        Ok(match stored {
            Some(Offsets::Narrow(buffer)) => Positions { narrow: self.input(buffer)?, ..none },
            Some(Offsets::Wide(buffer)) => Positions { wide: self.input(buffer)?, ..none },
            None => none,
        })
    }

    /// The same for those that they write.
    pub fn new_positions(&mut self, stored: &Offsets) -> Result<NewPositions> {
        Ok(match stored {
            Offsets::Narrow(buffer) => NewPositions { narrow: self.output(buffer)?, ..NewPositions::EMPTY },
            Offsets::Wide(buffer) => NewPositions { wide: self.output(buffer)?, ..NewPositions::EMPTY },
        })
    }
}
