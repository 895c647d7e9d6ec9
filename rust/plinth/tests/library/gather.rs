//! Gather and filter, and the columns that users make for them, on every device against plain vectors.

use plinth::{Batch, Column, DataType, Device, ErrorKind, Field, Offsets, Schema, Stream};
use rand::prelude::*;

use crate::rows::{Maker, Row, narrow, rows_of, wide, with_offsets_overwritten};
use crate::support::*;

fn mask(stream: &Stream, len: u64, bits: &[u8], validity: Option<&[u8]>) -> Column {
    let validity = validity.map(|bits| buffer_at(stream, 3, bits));
    Column::new(DataType::Boolean, len, buffer_at(stream, 1, bits), validity).unwrap()
}

/// "ant", "", null, "eagle".
fn animals(stream: &Stream) -> Column {
    let (offsets, bytes) = (narrow(stream, &[0, 3, 3, 5, 10]), buffer_at(stream, 1, b"ant??eagle"));
    Column::strings(DataType::String, 4, offsets, bytes, Some(buffer_at(stream, 0, &[0b1011]))).unwrap()
}

fn text(text: &str) -> Row {
    Row::Bytes(text.into())
}

#[test]
fn known_answers() {
    for stream in streams() {
        let indices = column(&stream, DataType::Int16, &[3i16, -7, 2, 0, 3, 1], Some(&[0b111101]));
        let gathered = stream.gather(&animals(&stream), &indices).unwrap();
        let wanted = [text("eagle"), Row::Null, Row::Null, text("ant"), text("eagle"), text("")];
        assert_eq!(rows_of(&stream, &gathered), wanted);
        assert_eq!(stream.to_vec(gathered.values().unwrap()).unwrap(), b"eagleanteagle");

        let filtered = stream.filter(&animals(&stream), &mask(&stream, 4, &[0b1101], Some(&[0b1110]))).unwrap();
        assert_eq!(rows_of(&stream, &filtered), [Row::Null, text("eagle")]);
    }
}

#[test]
fn random_columns_of_any_shape() {
    for (stream, seed) in seeded_streams(0..120) {
        let mut maker = Maker { stream: &stream, random: StdRng::seed_from_u64(seed) };
        let len = [0, 1, 33, 256, 700, 1100][seed as usize / 4 % 6];
        let source = maker.column(len, seed as u32 % 4);
        let rows = rows_of(&stream, &source);

        let count = maker.random.random_range(0..600);
        let numbers: Vec<_> = (0..count + 5).map(|_| maker.random.random_range(0..len.max(1))).collect();
        let validity: Vec<u8> = (0..80).map(|_| if len == 0 { 0 } else { maker.random.random() }).collect();
        let validity = Some(&*validity).filter(|_| len == 0 || seed % 3 == 0);
        let indices = column(&stream, DataType::UInt64, &numbers, validity).slice(5..count + 5).unwrap();
        let pick =
            |(index, number): (Row, &u64)| if index == Row::Null { index } else { rows[*number as usize].clone() };
        let wanted: Vec<_> = rows_of(&stream, &indices).into_iter().zip(&numbers[5..]).map(pick).collect();
        assert!(rows_of(&stream, &stream.gather(&source, &indices).unwrap()) == wanted, "{stream:?}, seed {seed}");

        check_filter(&mut maker, &source);
    }
}

fn check_filter(maker: &mut Maker<'_>, source: &Column) {
    let (stream, first) = (maker.stream, maker.random.random_range(0..70));
    let (all, has_nulls) = (first + source.len(), maker.random.random());
    let validity = Some(maker.bytes(all.div_ceil(8), 1)).filter(|_| has_nulls);
    let mask = Column::new(DataType::Boolean, all, maker.bytes(all.div_ceil(8), 1), validity).unwrap();
    let mask = mask.slice(first..all).unwrap();
    let rows = rows_of(stream, source).into_iter().zip(rows_of(stream, &mask));
    let wanted: Vec<_> = rows.filter_map(|(row, keep)| (keep == Row::Bit(true)).then_some(row)).collect();
    let found = stream.filter(source, &mask).unwrap();
    assert_eq!(found.data_type(), source.data_type());
    assert!(rows_of(stream, &found) == wanted, "{stream:?}: {} of {}", source.len(), source.data_type());
}

#[test]
fn masks_of_several_tiles_and_rows_of_several_slices() {
    for stream in streams() {
        let mut maker = Maker { stream: &stream, random: StdRng::seed_from_u64(1) };
        let numbers: Vec<i32> = (0..25_000).collect();
        check_filter(&mut maker, &column(&stream, DataType::Int32, &numbers, None));
        for (rows, lengths) in [(8, 0..50_000), (1200, 128..129), (2000, 0..14), (3, 300..340), (3000, 0..1)] {
            let (offsets, total) = maker.offsets(rows, lengths);
            let bytes = maker.bytes(total, 1);
            let strings = Column::strings(DataType::Binary, rows, offsets.clone(), bytes.clone(), None);
            let lists = Column::lists(rows, offsets, Column::new(DataType::UInt8, total, bytes, None).unwrap(), None);
            check_filter(&mut maker, &strings.unwrap());
            check_filter(&mut maker, &lists.unwrap());
        }
    }
}

#[test]
fn offsets_that_are_written_over_are_clamped() {
    for stream in streams() {
        let (bytes, every) = (buffer_at(&stream, 5, b"abcdef"), mask(&stream, 5, &[0xff], None));
        for offsets in [narrow(&stream, &[4, 2, 99, -1, 1, 3]), wide(&stream, &[4, 2, 1 << 32, i64::MIN, 1, 3])] {
            let strings = |offsets| Column::strings(DataType::String, 5, offsets, bytes.clone(), None).unwrap();
            let strings = with_offsets_overwritten(&stream, &offsets, strings);
            let wanted = ["", "cdef", "", "", "bc"];
            assert_eq!(rows_of(&stream, &stream.filter(&strings, &every).unwrap()), wanted.map(text));

            let letters = Column::new(DataType::UInt8, 6, bytes.clone(), None).unwrap();
            let lists = with_offsets_overwritten(&stream, &offsets, |offsets| {
                Column::lists(5, offsets, letters, None).unwrap()
            });
            let wanted = wanted.map(|word| Row::Parts(word.bytes().map(|letter| Row::Bytes(vec![letter])).collect()));
            assert_eq!(rows_of(&stream, &stream.filter(&lists, &every).unwrap()), wanted);
        }
    }
}

#[test]
fn a_batch_keeps_its_schema_unless_indices_may_be_null() {
    for stream in streams() {
        let legs = column(&stream, DataType::UInt8, &[6u8, 0, 1, 2], None);
        let named = Batch::from_columns([("name", animals(&stream)), ("legs", legs.clone())]).unwrap();
        let kept = stream.filter_batch(&named, &mask(&stream, 4, &[0b1001], None)).unwrap();
        assert_eq!((kept.rows(), kept.schema()), (2, named.schema()));
        assert_eq!(rows_of(&stream, kept.column("name").unwrap()), [text("ant"), text("eagle")]);
        assert_eq!(rows_of(&stream, kept.column("legs").unwrap()), [text("\x06"), text("\x02")]);

        let required = Batch::new(Schema::new([Field::new("legs", DataType::UInt8, false)]), 4, vec![legs]).unwrap();
        for validity in [None, Some(&[0b01][..])] {
            let taken = stream.gather_batch(&required, &column(&stream, DataType::Int32, &[3, 3], validity)).unwrap();
            assert_eq!(taken.schema().fields()[0].is_nullable(), validity.is_some());
            assert_eq!(taken.columns()[0].validity().is_some(), validity.is_some());
        }
        let no_columns = Batch::new(Schema::new([]), 4, Vec::new()).unwrap();
        assert_eq!(stream.filter_batch(&no_columns, &mask(&stream, 4, &[0b0111], None)).unwrap().rows(), 3);
    }
}

#[test]
fn wrong_indices_and_masks_are_refused() {
    for stream in streams() {
        let source = column(&stream, DataType::Int8, &[0i8; 300], None);
        let gather = |indices| refusal(stream.gather(&source, &indices));
        let mut late = [299i32; 3000];
        (late[1500], late[2999]) = (300, 301);
        assert_eq!(
            gather(column(&stream, DataType::Int32, &late, None)),
            "index 300, at position 1500, is not one of 300 rows"
        );
        assert!(gather(column(&stream, DataType::Int8, &[0i8, -1], None)).starts_with("index -1, at position 1"));
        assert!(gather(column(&stream, DataType::Int64, &[1i64 << 32], None)).starts_with("index 4294967296,"));
        assert_eq!(stream.gather(&source, &column(&stream, DataType::UInt8, &[255u8], None)).unwrap().len(), 1);
        assert_eq!(gather(column(&stream, DataType::Date, &[0], None)), "indices must be integers, not date");
        assert_eq!(refusal(stream.filter(&source, &source)), "a mask must be boolean, not int8");
        assert_eq!(
            refusal(stream.filter(&source, &mask(&stream, 8, &[1], None))),
            "a mask of 8 rows cannot filter 300"
        );
    }
}

#[test]
fn parts_that_do_not_fit_are_refused() {
    let stream = cpu();
    let (offsets, bytes) = (|| narrow(&stream, &[0, 1, 2]), || buffer_at(&stream, 0, b"ab"));
    let strings = |data_type, len, offsets| refusal(Column::strings(data_type, len, offsets, bytes(), None));
    assert!(strings(DataType::Int8, 2, offsets()).contains("int8"));
    assert!(strings(DataType::String, 3, offsets()).contains("16 are needed"));
    assert!(strings(DataType::String, u64::MAX, offsets()).contains("are needed"));
    assert!(strings(DataType::String, 1, Offsets::Narrow(buffer_at(&stream, 1, &[0; 8]))).contains("not aligned"));
    assert!(refusal(Column::maps(2, offsets(), animals(&stream), animals(&stream), None)).contains("keys"));
    assert_eq!(refusal(Column::structs(3, [("name", animals(&stream))], None)), "field \"name\" has 4 rows, not 3");
    assert!(refusal(Batch::from_columns(Vec::<(&str, _)>::new())).contains("needs a column"));
    let deep = (0..201).try_fold(animals(&stream), |inner, _| Column::structs(4, [("inner", inner)], None));
    assert!(refusal(deep).contains("200 deep"));

    let Some(gpu) = gpu() else { return };
    assert!(refusal(Column::lists(2, offsets(), animals(&gpu), None)).contains("another on cuda:0"));
    assert!(refusal(gpu.filter(&animals(&stream), &mask(&gpu, 4, &[0], None))).contains("is on cpu"));
}

#[test]
fn a_result_too_large_for_memory_leaks_nothing() {
    for stream in streams_with(Device::builder().memory_limit(1 << 20)) {
        let long =
            Column::strings(DataType::Binary, 1, narrow(&stream, &[0, 9000]), buffer_at(&stream, 0, &[7; 9000]), None);
        // Four of these lists have 2^64 elements.
        let nothings = Column::structs(1 << 62, Vec::<(&str, _)>::new(), None).unwrap();
        let endless = Column::lists(1, wide(&stream, &[0, 1 << 62]), nothings, None);
        let (sources, indices) =
            ([long.unwrap(), endless.unwrap()], column(&stream, DataType::Int8, &[0i8; 1024], None));
        stream.synchronize().unwrap();
        let before = live_bytes(&stream);
        for source in &sources {
            assert_eq!(kind_of(stream.gather(source, &indices)), ErrorKind::OutOfMemory);
            stream.synchronize().unwrap();
            assert_eq!(live_bytes(&stream), before);
        }
    }
}

#[test]
fn more_than_four_billion_rows_and_bytes() {
    let Some(stream) = large_gpu() else { return };
    let (rows, cycle) = ((1u64 << 32) + 4096, (0..251).collect::<Vec<u8>>());
    let bytes = repeated(&stream, &cycle, rows);
    let numbers = Column::new(DataType::UInt8, rows, bytes.clone(), None).unwrap();
    let last_of = |column: &Column| {
        rows_of(
            &stream,
            &stream.gather(column, &self::column(&stream, DataType::UInt64, &[column.len() - 1], None)).unwrap(),
        )
    };

    let sparse = Column::new(DataType::Boolean, rows, repeated(&stream, &[0, 0, 0, 0x80], rows / 8), None).unwrap();
    let kept = stream.filter(&numbers, &sparse).unwrap();
    assert_eq!((kept.len(), last_of(&kept)), (rows / 32, vec![Row::Bytes(vec![((rows - 1) % 251) as u8])]));

    let offsets = wide(&stream, &[0, rows as i64 - 5, rows as i64]);
    let strings = Column::strings(DataType::Binary, 2, offsets, bytes, None).unwrap();
    let taken = stream.gather(&strings, &column(&stream, DataType::Int8, &[1i8, 0, 1], None)).unwrap();
    let Some(Offsets::Wide(offsets)) = taken.offsets() else { panic!("the offsets should be wide") };
    assert_eq!(stream.to_vec(offsets).unwrap(), bytemuck::cast_slice::<u64, u8>(&[0, 5, rows, rows + 5]));
    let tail = stream.to_vec(&taken.values().unwrap().slice(rows - 995..rows + 5).unwrap()).unwrap();
    assert_eq!(tail, (rows - 1000..rows).map(|at| (at % 251) as u8).collect::<Vec<_>>());
}
