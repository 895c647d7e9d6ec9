//! Files of one column in one page, with whatever bytes a test gives: what no writer at hand makes.

use parquet::basic::{CompressionCodec, Encoding, Repetition, Type as Physical};

pub fn varint(mut value: u64) -> Vec<u8> {
    let mut bytes = Vec::new();
    while value >= 0x80 {
        bytes.push(value as u8 | 0x80);
        value >>= 7;
    }
    [bytes, vec![value as u8]].concat()
}

pub fn zigzag(value: i64) -> Vec<u8> {
    varint((value << 1 ^ value >> 63) as u64)
}

/// A value of Thrift's compact protocol: its type, and its bytes.
pub type Value = (u8, Vec<u8>);

pub fn int(value: i64) -> Value {
    (5, zigzag(value))
}

fn long(value: usize) -> Value {
    (6, zigzag(value as i64))
}

pub fn text(text: &str) -> Value {
    (8, [varint(text.len() as u64), text.into()].concat())
}

pub fn list(items: &[Value]) -> Value {
    let header = [vec![0xf0 | items[0].0], varint(items.len() as u64)].concat();
    (9, header.into_iter().chain(items.iter().flat_map(|item| item.1.clone())).collect())
}

pub fn record(fields: impl IntoIterator<Item = (i64, Value)>) -> Value {
    let field = |(id, (kind, bytes))| [vec![kind], zigzag(id), bytes].concat();
    (12, fields.into_iter().flat_map(field).chain([0]).collect())
}

#[derive(Clone)]
pub struct OnePage {
    pub physical: Physical,
    pub encoding: Encoding,
    pub rows: usize,
    pub body: Vec<u8>,
    pub codec: CompressionCodec,
    pub plain_bytes: usize,
    pub crc: Option<u32>,
}

impl OnePage {
    pub fn new(physical: Physical, encoding: Encoding, rows: usize, body: Vec<u8>) -> Self {
        Self {
            physical,
            encoding,
            rows,
            codec: CompressionCodec::UNCOMPRESSED,
            plain_bytes: body.len(),
            body,
            crc: None,
        }
    }

    pub fn file(&self) -> Vec<u8> {
        self.file_after(&[], Repetition::REQUIRED, self.rows)
    }

    /// The same after a `dictionary` page, in a column whose levels the body has, and whose values make `rows` rows.
    pub fn file_after(&self, dictionary: &[u8], repetition: Repetition, rows: usize) -> Vec<u8> {
        let rle = int(Encoding::RLE as i64);
        let details = record([(1, int(self.rows as i64)), (2, int(self.encoding as i64)), (3, rle.clone()), (4, rle)]);
        let sizes = [(1, int(0)), (2, int(self.plain_bytes as i64)), (3, int(self.body.len() as i64))];
        let crc = self.crc.map(|crc| (4, int(crc.cast_signed().into())));
        let header = record(sizes.into_iter().chain(crc).chain([(5, details)])).1;
        let chunk = [dictionary, &header, &self.body].concat();

        let metadata = record([
            (1, int(self.physical as i64)),
            (2, list(&[int(self.encoding as i64)])),
            (3, list(&[text("x")])),
            (4, int(self.codec as i64)),
            (5, long(self.rows)),
            (6, long(chunk.len() - self.body.len() + self.plain_bytes)),
            (7, long(chunk.len())),
            (9, long(4)),
        ]);
        let group = record([(1, list(&[record([(2, long(4)), (3, metadata)])])), (2, long(0)), (3, long(rows))]);
        let column = record([(1, int(self.physical as i64)), (3, int(repetition as i64)), (4, text("x"))]);
        let schema = list(&[record([(4, text("x")), (5, int(1))]), column]);
        framed(&chunk, record([(1, int(1)), (2, schema), (3, long(rows)), (4, list(&[group]))]))
    }
}

pub fn framed(pages: &[u8], (_, footer): Value) -> Vec<u8> {
    [b"PAR1", pages, &footer, &(footer.len() as u32).to_le_bytes(), b"PAR1"].concat()
}
