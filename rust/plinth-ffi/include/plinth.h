// Plinth's C interface. Written by `./dev headers` from rust/plinth-ffi; edit that, not this file.
//
// - A function that can fail returns a PlinthStatus, and plinth_last_error() has the message. Outputs come last, and
//   are written only on success.
// - Every handle that a function gives is the caller's, to pass to plinth_close() once, in any order. A closed handle,
//   or one of another kind, is an invalid argument. Any thread may use any handle.
// - A null pointer is an invalid argument, except where a comment allows it or it comes with a length of 0. Any other
//   pointer must be valid for the call. Null `options` are the defaults. Text is UTF-8.
// - Set the `size` of every struct that has one, inputs and outputs alike, and leave unused fields zero:
//   `PlinthDeviceOptions options = {.size = sizeof options};`
// - Later versions may add enum values, and fields at the end of the structs that have a `size`.

#ifndef PLINTH_H
#define PLINTH_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Arrow's own header, or any copy of its C interfaces, defines these.
struct ArrowArray;
struct ArrowArrayStream;
struct ArrowDeviceArray;
struct ArrowDeviceArrayStream;
struct ArrowSchema;

// Whether a call worked, and if not, what kind of failure it was.
enum PlinthStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The call worked.
  PLINTH_STATUS_OK = 0,
  // The call itself is wrong.
  PLINTH_STATUS_INVALID_ARGUMENT = 1,
  // The data breaks the rules of its format.
  PLINTH_STATUS_CORRUPT_INPUT = 2,
  // The data is valid, but this device cannot process it.
  PLINTH_STATUS_UNSUPPORTED = 3,
  // Device or pinned memory ran out. Nothing changed, and the call may be tried again.
  PLINTH_STATUS_OUT_OF_MEMORY = 4,
  // A file could not be read or written.
  PLINTH_STATUS_IO = 5,
  // The caller cancelled the work.
  PLINTH_STATUS_CANCELLED = 6,
  // The device asked for does not exist or cannot be used.
  PLINTH_STATUS_NO_DEVICE = 7,
  // The GPU faulted. It stays unusable until the process ends.
  PLINTH_STATUS_DEVICE_LOST = 8,
  // A bug in Plinth.
  PLINTH_STATUS_INTERNAL = 9,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthStatus PlinthStatus;
#else
typedef uint32_t PlinthStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How one chunk of a batch ended.
enum PlinthChunkStatus
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The chunk is done.
  PLINTH_CHUNK_STATUS_OK = 0,
  // The input breaks the rules of its format, is cut short, or has bytes after its end.
  PLINTH_CHUNK_STATUS_CORRUPT = 1,
  // The output cannot hold the result. Damage to the input can look like this too.
  PLINTH_CHUNK_STATUS_OUTPUT_TOO_SMALL = 2,
  // The input needs what Plinth does not have, such as a dictionary.
  PLINTH_CHUNK_STATUS_UNSUPPORTED = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthChunkStatus PlinthChunkStatus;
#else
typedef uint32_t PlinthChunkStatus;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a reduction gave.
enum PlinthScalarKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // There were no values.
  PLINTH_SCALAR_KIND_NULL = 0,
  // A truth value.
  PLINTH_SCALAR_KIND_BOOLEAN = 1,
  // A count, or an integer, date, time or timestamp. A sum may need more than 64 bits.
  PLINTH_SCALAR_KIND_INTEGER = 2,
  // A float of any width.
  PLINTH_SCALAR_KIND_FLOAT = 3,
  // A decimal.
  PLINTH_SCALAR_KIND_DECIMAL = 4,
  // A string or binary value.
  PLINTH_SCALAR_KIND_BYTES = 5,
  // An exact result that has more digits than its type holds.
  PLINTH_SCALAR_KIND_OVERFLOW = 6,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthScalarKind PlinthScalarKind;
#else
typedef uint32_t PlinthScalarKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One of Parquet's few ways to store a value.
enum PlinthPhysicalType
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  PLINTH_PHYSICAL_TYPE_BOOLEAN = 0,
  PLINTH_PHYSICAL_TYPE_INT32 = 1,
  PLINTH_PHYSICAL_TYPE_INT64 = 2,
  // Legacy timestamps: the nanoseconds since midnight, and a Julian day.
  PLINTH_PHYSICAL_TYPE_INT96 = 3,
  PLINTH_PHYSICAL_TYPE_FLOAT = 4,
  PLINTH_PHYSICAL_TYPE_DOUBLE = 5,
  PLINTH_PHYSICAL_TYPE_BYTE_ARRAY = 6,
  PLINTH_PHYSICAL_TYPE_FIXED_LEN_BYTE_ARRAY = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthPhysicalType PlinthPhysicalType;
#else
typedef uint32_t PlinthPhysicalType;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a Parquet file says of a field beyond its type. The reader reports it, and the writer writes it back.
enum PlinthAnnotation
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  PLINTH_ANNOTATION_NONE = 0,
  // Timestamps in microseconds or nanoseconds that are stored as INT96, or the 12 bytes of such values.
  PLINTH_ANNOTATION_INT96 = 1,
  // Times of day in UTC, and not on a local clock.
  PLINTH_ANNOTATION_UTC_TIME = 2,
  // 16 bytes that are a UUID.
  PLINTH_ANNOTATION_UUID = 3,
  // 12 bytes that count months, days and milliseconds.
  PLINTH_ANNOTATION_INTERVAL = 4,
  // Strings that are JSON.
  PLINTH_ANNOTATION_JSON = 5,
  // Strings that name the members of an enum.
  PLINTH_ANNOTATION_ENUM = 6,
  // Binary that is BSON.
  PLINTH_ANNOTATION_BSON = 7,
  // Any other member of the format's LogicalType union, such as VARIANT or GEOMETRY.
  PLINTH_ANNOTATION_OTHER = 8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthAnnotation PlinthAnnotation;
#else
typedef uint32_t PlinthAnnotation;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// One of a column's buffers, which have Arrow's layout.
enum PlinthBufferRole
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // A bit a row, lowest first, and 0 for null. There may be none where no row is null.
  PLINTH_BUFFER_ROLE_VALIDITY = 0,
  // For strings, lists and maps: row i spans offsets[i] to offsets[i + 1] of the values or of the child.
  PLINTH_BUFFER_ROLE_OFFSETS = 1,
  // Fixed-width values, the bits of booleans, or the bytes of all strings.
  PLINTH_BUFFER_ROLE_VALUES = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthBufferRole PlinthBufferRole;
#else
typedef uint32_t PlinthBufferRole;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A format of compressed chunks.
enum PlinthCodecKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Raw Snappy, with no framing.
  PLINTH_CODEC_KIND_SNAPPY = 0,
  // One LZ4 block, with no frame. Parquet calls it LZ4_RAW.
  PLINTH_CODEC_KIND_LZ4 = 1,
  // Raw Deflate (RFC 1951).
  PLINTH_CODEC_KIND_DEFLATE = 2,
  // One or more GZIP members (RFC 1952).
  PLINTH_CODEC_KIND_GZIP = 3,
  // One or more Zstandard frames (RFC 8878) that need no dictionary.
  PLINTH_CODEC_KIND_ZSTD = 4,
  // Plinth's own format for integers.
  PLINTH_CODEC_KIND_CASCADED = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthCodecKind PlinthCodecKind;
#else
typedef uint32_t PlinthCodecKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a page's values are laid out before compression.
enum PlinthEncoding
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // For a column, the file's encoding. For a file, a dictionary.
  PLINTH_ENCODING_DEFAULT = 0,
  // The values end to end. Any type.
  PLINTH_ENCODING_PLAIN = 1,
  // Indices into a dictionary, or plain where a dictionary does not pay. Any type but booleans.
  PLINTH_ENCODING_DICTIONARY = 2,
  // Bit-packed differences, for the types that are stored as integers.
  PLINTH_ENCODING_DELTA_BINARY_PACKED = 3,
  // All the lengths and then all the bytes, for strings and binary.
  PLINTH_ENCODING_DELTA_LENGTH_BYTE_ARRAY = 4,
  // Every value's first byte, then every second byte, and so on. Any type of a fixed width in bytes.
  PLINTH_ENCODING_BYTE_STREAM_SPLIT = 5,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthEncoding PlinthEncoding;
#else
typedef uint32_t PlinthEncoding;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The kinds of metadata by which a scan skips rows, to combine with `|`.
enum PlinthEvidence
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The footer's bounds and counts for each row group.
  PLINTH_EVIDENCE_STATISTICS = 1,
  // The Bloom filters of row groups.
  PLINTH_EVIDENCE_BLOOM_FILTERS = 2,
  // The dictionaries of row groups.
  PLINTH_EVIDENCE_DICTIONARIES = 4,
  // The bounds and counts of each page, and the offset index that says where the pages are.
  PLINTH_EVIDENCE_PAGE_INDEX = 8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthEvidence PlinthEvidence;
#else
typedef uint32_t PlinthEvidence;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Which rows a join gives.
enum PlinthJoinKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Each pair that matches: the left row's columns, and then the right's.
  PLINTH_JOIN_KIND_INNER = 0,
  // Those, and each left row that is in none, beside nulls.
  PLINTH_JOIN_KIND_LEFT_OUTER = 1,
  // The same for the right rows.
  PLINTH_JOIN_KIND_RIGHT_OUTER = 2,
  // The same for both.
  PLINTH_JOIN_KIND_FULL_OUTER = 3,
  // Each left row that matches some right one.
  PLINTH_JOIN_KIND_SEMI = 4,
  // Each left row that matches none.
  PLINTH_JOIN_KIND_ANTI = 5,
  // SQL's `not in`: the same, but a null key matches any other.
  PLINTH_JOIN_KIND_NULL_AWARE_ANTI = 6,
  // Each left row, with one more column, `exists`, that says whether it matches some right one.
  PLINTH_JOIN_KIND_EXISTENCE = 7,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthJoinKind PlinthJoinKind;
#else
typedef uint32_t PlinthJoinKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Cascaded's layers, to combine with `|`.
enum PlinthLayers
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Each tile gets the layers that make it smallest.
  PLINTH_LAYERS_AUTOMATIC = 0,
  // No layers but those that this is combined with.
  PLINTH_LAYERS_NONE = 1,
  // Keeps one value and a length for each run of equal values.
  PLINTH_LAYERS_RUN_LENGTH = 2,
  // Keeps the differences between values. It saves nothing without bit-packing.
  PLINTH_LAYERS_DELTA = 4,
  // Keeps how far each number lies above the least, in as few bits as that takes.
  PLINTH_LAYERS_BIT_PACKING = 8,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthLayers PlinthLayers;
#else
typedef uint32_t PlinthLayers;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a wanted field finds its own among a file's columns or a struct's fields. One that finds several is an error.
enum PlinthMatch
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // By its exact name.
  PLINTH_MATCH_NAME = 0,
  // By its name in lower case.
  PLINTH_MATCH_NAME_IGNORING_CASE = 1,
  // By its id alone, or by its exact name if it has no id. A file with no ids at all cannot give a field that has.
  PLINTH_MATCH_FIELD_ID = 2,
  // The same, but a field with no id goes by its name in lower case.
  PLINTH_MATCH_FIELD_ID_IGNORING_CASE = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthMatch PlinthMatch;
#else
typedef uint32_t PlinthMatch;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What to make of some expressions. An operator takes two, unless it says otherwise.
enum PlinthOperator
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  PLINTH_OPERATOR_EQUAL = 0,
  PLINTH_OPERATOR_NOT_EQUAL = 1,
  PLINTH_OPERATOR_LESS = 2,
  PLINTH_OPERATOR_LESS_OR_EQUAL = 3,
  PLINTH_OPERATOR_GREATER = 4,
  PLINTH_OPERATOR_GREATER_OR_EQUAL = 5,
  // A value, then a list of any length.
  PLINTH_OPERATOR_IN = 6,
  // A value, then the least and the greatest that it may be.
  PLINTH_OPERATOR_BETWEEN = 7,
  // A string, then its prefix.
  PLINTH_OPERATOR_STARTS_WITH = 8,
  // One value.
  PLINTH_OPERATOR_IS_NULL = 9,
  // One value.
  PLINTH_OPERATOR_IS_NOT_NULL = 10,
  PLINTH_OPERATOR_AND = 11,
  PLINTH_OPERATOR_OR = 12,
  // One value.
  PLINTH_OPERATOR_NOT = 13,
  // A condition, the value where it is true, and the value where it is not.
  PLINTH_OPERATOR_IF = 14,
  PLINTH_OPERATOR_ADD = 15,
  PLINTH_OPERATOR_SUBTRACT = 16,
  PLINTH_OPERATOR_MULTIPLY = 17,
  PLINTH_OPERATOR_DIVIDE = 18,
  PLINTH_OPERATOR_REMAINDER = 19,
  // A string, then its suffix.
  PLINTH_OPERATOR_ENDS_WITH = 20,
  // A string, then what to find in it.
  PLINTH_OPERATOR_CONTAINS = 21,
  // A string, then a pattern of SQL's LIKE.
  PLINTH_OPERATOR_LIKE = 22,
  // One date or timestamp, for this and all that follow.
  PLINTH_OPERATOR_YEAR = 23,
  PLINTH_OPERATOR_QUARTER = 24,
  PLINTH_OPERATOR_MONTH = 25,
  PLINTH_OPERATOR_DAY = 26,
  // From 1 for Sunday to 7.
  PLINTH_OPERATOR_DAY_OF_WEEK = 27,
  PLINTH_OPERATOR_HOUR = 28,
  PLINTH_OPERATOR_MINUTE = 29,
  PLINTH_OPERATOR_SECOND = 30,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthOperator PlinthOperator;
#else
typedef uint32_t PlinthOperator;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// A value to compute from a column. Nulls are left out, and all but the count are null if nothing is left.
enum PlinthReduction
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // How many rows are not null.
  PLINTH_REDUCTION_COUNT = 0,
  // The least value. NaN is greater than every number, -0.0 is less than 0.0, and strings compare as unsigned bytes.
  PLINTH_REDUCTION_MIN = 1,
  // The greatest value, in the same order.
  PLINTH_REDUCTION_MAX = 2,
  // The sum: exact for integers and decimals, a double for floats, and the number that are true for booleans.
  PLINTH_REDUCTION_SUM = 3,
  // Whether some value is true, or not zero.
  PLINTH_REDUCTION_ANY = 4,
  // Whether every value is true, or not zero.
  PLINTH_REDUCTION_ALL = 5,
  // The mean: a double, or for decimals a decimal with four more places, rounded half away from zero as in Spark.
  PLINTH_REDUCTION_MEAN = 6,
  // The first row that holds the least value. Rows count from 0, nulls included.
  PLINTH_REDUCTION_MIN_POSITION = 7,
  // The first row that holds the greatest value.
  PLINTH_REDUCTION_MAX_POSITION = 8,
  // The product: exact or an overflow for integers, and a double for floats and decimals.
  PLINTH_REDUCTION_PRODUCT = 9,
  // The sum of the squares, of the same kind as the product.
  PLINTH_REDUCTION_SUM_OF_SQUARES = 10,
  // The squared distances from the mean, summed, over one less than the count: a double, or null for one value.
  PLINTH_REDUCTION_SAMPLE_VARIANCE = 11,
  // The squared distances from the mean, summed, over the count: a double.
  PLINTH_REDUCTION_POPULATION_VARIANCE = 12,
  // The square root of the sample variance.
  PLINTH_REDUCTION_SAMPLE_STD_DEV = 13,
  // The square root of the population variance.
  PLINTH_REDUCTION_POPULATION_STD_DEV = 14,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthReduction PlinthReduction;
#else
typedef uint32_t PlinthReduction;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// How a part of a file is chosen.
enum PlinthSplitKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // The whole file.
  PLINTH_SPLIT_KIND_ALL = 0,
  // `length` rows from row `start`. Those past the file's end are left out.
  PLINTH_SPLIT_KIND_ROWS = 1,
  // The listed row groups, in that order.
  PLINTH_SPLIT_KIND_ROW_GROUPS = 2,
  // The row groups whose midpoint is among `length` bytes from `start`, as Spark shares a file among tasks.
  PLINTH_SPLIT_KIND_BYTES = 3,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthSplitKind PlinthSplitKind;
#else
typedef uint32_t PlinthSplitKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// The resolution of a time or a timestamp.
enum PlinthTimeUnit
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  PLINTH_TIME_UNIT_MILLISECOND = 0,
  PLINTH_TIME_UNIT_MICROSECOND = 1,
  PLINTH_TIME_UNIT_NANOSECOND = 2,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthTimeUnit PlinthTimeUnit;
#else
typedef uint32_t PlinthTimeUnit;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// What a column's values mean.
enum PlinthTypeKind
#if defined(__cplusplus) || __STDC_VERSION__ >= 202311L
  : uint32_t
#endif // defined(__cplusplus) || __STDC_VERSION__ >= 202311L
 {
  // Only nulls, with no storage.
  PLINTH_TYPE_KIND_NULL = 0,
  // One bit a value.
  PLINTH_TYPE_KIND_BOOLEAN = 1,
  PLINTH_TYPE_KIND_INT8 = 2,
  PLINTH_TYPE_KIND_INT16 = 3,
  PLINTH_TYPE_KIND_INT32 = 4,
  PLINTH_TYPE_KIND_INT64 = 5,
  PLINTH_TYPE_KIND_UINT8 = 6,
  PLINTH_TYPE_KIND_UINT16 = 7,
  PLINTH_TYPE_KIND_UINT32 = 8,
  PLINTH_TYPE_KIND_UINT64 = 9,
  PLINTH_TYPE_KIND_FLOAT16 = 10,
  PLINTH_TYPE_KIND_FLOAT32 = 11,
  PLINTH_TYPE_KIND_FLOAT64 = 12,
  // Scaled integers, in the narrowest of 32, 64, 128 and 256 bits that holds the precision.
  PLINTH_TYPE_KIND_DECIMAL = 13,
  // Days since 1970-01-01, in 32 bits.
  PLINTH_TYPE_KIND_DATE = 14,
  // Time since midnight: 32 bits for milliseconds, else 64.
  PLINTH_TYPE_KIND_TIME = 15,
  // Time since 1970-01-01 00:00, in 64 bits.
  PLINTH_TYPE_KIND_TIMESTAMP = 16,
  // Byte strings of one length.
  PLINTH_TYPE_KIND_FIXED_BINARY = 17,
  // Byte strings of any length.
  PLINTH_TYPE_KIND_BINARY = 18,
  // Text. It should be UTF-8, but Plinth passes on whatever bytes were stored.
  PLINTH_TYPE_KIND_STRING = 19,
  // Its one child is the element.
  PLINTH_TYPE_KIND_LIST = 20,
  // Its one child is the entry, a struct of a key and a value.
  PLINTH_TYPE_KIND_MAP = 21,
  // Its children are the fields.
  PLINTH_TYPE_KIND_STRUCT = 22,
};
#ifndef __cplusplus
#if __STDC_VERSION__ >= 202311L
typedef enum PlinthTypeKind PlinthTypeKind;
#else
typedef uint32_t PlinthTypeKind;
#endif // __STDC_VERSION__ >= 202311L
#endif // __cplusplus

// Any handle. 0 is the handle of nothing.
typedef uint64_t PlinthHandle;

// A device's queue of work. Queued work keeps its buffers alive, and use of a buffer on another stream waits for it.
// On the CPU each call does its work before it returns.
typedef PlinthHandle PlinthStream;

// Some rows of a table, column by column.
typedef PlinthHandle PlinthBatch;

// How an export lays columns out. By default decimals have at least 128 bits, and offsets 32 where that is enough.
typedef struct {
  size_t size;
  // Gives decimals at least 128 bits, as is the default, even if `narrow_decimals` is set.
  bool wide_decimals;
  // Gives all strings and lists 64-bit offsets. Arrow's maps always have 32.
  bool wide_offsets;
  // Leaves decimals of up to 9 or 18 digits in 32 or 64 bits, which saves a copy. Arrow Java misreads those.
  bool narrow_decimals;
  // Fills the struct to a whole word, and must be zero.
  uint8_t reserved[5];
} PlinthExportOptions;

// Gives a scan's rows as batches in device memory.
typedef PlinthHandle PlinthReader;

// Values of one type on a device, in Arrow's layout.
typedef PlinthHandle PlinthColumn;

// Bytes or text with a length, and no NUL at the end: a file's names may hold any byte. Print one with "%.*s".
typedef struct {
  const char *data;
  size_t length;
} PlinthBytes;

// What a column's values mean, as a tree. A table's schema is a struct type, whose children are its columns.
typedef PlinthHandle PlinthType;

// A set of int64s on a device, which may seem to hold others too. Any of the device's streams may use it.
typedef PlinthHandle PlinthBloomFilter;

// Bytes in a device's memory. They are freed when every slice and column that shares them is closed, and the last
// queued use is over.
typedef PlinthHandle PlinthDeviceBuffer;

// Called once, on any thread, when Plinth is done with wrapped memory, a source or a sink, or if the call that takes
// it fails. These must stay valid until then. It may be null where there is nothing to release.
typedef void (*PlinthRelease)(void *context);

// Where a device buffer lies.
typedef struct {
  size_t size;
  // A device pointer on a GPU, a host pointer on the CPU.
  uint64_t address;
  uint64_t length;
} PlinthDeviceBufferInfo;

// A GPU or the CPU, with its memory pools.
typedef PlinthHandle PlinthDevice;

// Bytes in the host's memory, shared in the same way.
typedef PlinthHandle PlinthHostBuffer;

// Where a host buffer lies.
typedef struct {
  size_t size;
  // Whether a GPU copies to and from it directly, without blocking the caller.
  bool is_pinned;
  bool is_read_only;
  // Call plinth_host_buffer_wait() before using the bytes.
  void *data;
  uint64_t length;
} PlinthHostBufferInfo;

// A list of chunks in a device's memory: the inputs of a batch, or its outputs. Making it takes time for each chunk,
// and using it does not. It shares the chunks' memory, and serves any stream of its device.
typedef PlinthHandle PlinthChunks;

// A format of compressed chunks, and how to write it.
typedef struct {
  size_t size;
  // A PlinthCodecKind.
  uint32_t kind;
  // For compression with Cascaded: the PlinthTypeKind of the integers that the plain bytes hold. 0 is int32.
  uint32_t value_type;
  // For compression with Cascaded: some PlinthLayers.
  uint64_t layers;
} PlinthCodec;

// A queued batch, and then its results. Closing it does not stop the work.
typedef PlinthHandle PlinthChunkJob;

// The shape of a column.
typedef struct {
  size_t size;
  // The number of rows.
  uint64_t length;
  // How many rows it starts into its validity, its offsets and fixed-width values, and into a struct's children.
  uint64_t offset;
  // The bytes of each of its offsets: 4, or 8 where the total needs them, or 0 where there are none.
  uint64_t offset_width;
} PlinthColumnInfo;

// A device that this machine has. Its strings last as long as the process.
typedef struct {
  size_t size;
  // What to ask for to open it.
  const char *choice;
  // Its name for people.
  const char *name;
  // Why it cannot be used, or null if it can.
  const char *problem;
  // A GPU's memory, or 0.
  uint64_t memory_bytes;
} PlinthDeviceInfo;

// How to open a device.
typedef struct {
  size_t size;
  // "cpu", "cuda", "cuda:N", or "auto" or null for the first GPU that works, or else the CPU.
  const char *choice;
  // For runs under compute-sanitizer: gives every GPU buffer its own allocation of exact size, so that it sees
  // overruns, and calls the driver from one thread at a time, so that it can follow. This is slow.
  bool checking;
  // The most bytes that the device's buffers may hold at once, or 0 for no limit.
  uint64_t memory_limit;
  // The most pinned host memory that a GPU may hold: at least 64 KiB, or 0 for 4 GiB.
  uint64_t pinned_limit;
} PlinthDeviceOptions;

// An open device. Its strings last as long as the process.
typedef struct {
  size_t size;
  // Which device was opened: "cpu" or "cuda:N".
  const char *choice;
  // Its name for people.
  const char *name;
  // Why "auto" took the CPU, or null if it did not.
  const char *fallback_reason;
  // Whether work runs on a GPU.
  bool is_gpu;
  // Bytes in device buffers now, scratch included and wrapped memory left out.
  uint64_t live_bytes;
  // The most that `live_bytes` has been.
  uint64_t peak_bytes;
  // Bytes of pinned host memory that the device holds, in use or kept for the next transfer.
  uint64_t pinned_bytes;
} PlinthDeviceState;

// A value computed from each row of a batch, by the rules of Spark in ANSI mode. It belongs to no device, and shares
// the expressions that it was made from.
typedef PlinthHandle PlinthExpr;

// What to group by, and what to compute for each group. It belongs to no device, and may be used many times.
typedef PlinthHandle PlinthGroupBy;

// The groups of the batches that have been added so far. A call that fails leaves them as they were.
typedef PlinthHandle PlinthGroups;

// An edge of a bin. It may lie outside the column's type. Unless that is a float, it must be a whole number of the
// column's steps: ones, days, units of time, or a decimal's last digit.
typedef struct {
  // The PlinthScalarKind of an integer, a decimal or a float.
  uint32_t kind;
  // A decimal's digits after the point.
  int32_t scale;
  // An integer or an unscaled decimal.
  int64_t integer;
  // Null, or 32 bytes that take the place of `integer`, little-endian in two's complement.
  const uint8_t *wide_integer;
  // A float.
  double real;
} PlinthBound;

// Where a histogram's bins lie. Each holds its lower edge and not its upper.
typedef struct {
  size_t size;
  // Whether the last bin holds its upper edge too.
  bool includes_upper;
  // The number of bins.
  uint64_t count;
  // In increasing order: the two ends of even bins, or else `count` + 1 edges.
  const PlinthBound *bounds;
  size_t bound_count;
} PlinthBins;

// A 64-bit count for each bin, kept on a device. Nulls, NaNs and values outside the bins are left out.
typedef PlinthHandle PlinthHistogram;

// A value, such as the result of a reduction. The column's type says what it means: a date is an integer of days, for
// one. What does not apply to its kind is zero.
typedef struct {
  size_t size;
  PlinthScalarKind kind;
  bool boolean;
  // Whether `integer` holds the value.
  bool fits_int64;
  // A decimal's digits after the point.
  int32_t scale;
  // An integer or an unscaled decimal, if it fits.
  int64_t integer;
  // The same of any size, little-endian in two's complement.
  uint8_t wide_integer[32];
  // A float.
  double real;
  // A string or binary value, valid until what it came from is added to or closed.
  PlinthBytes bytes;
} PlinthScalar;

// A key of each side. They must have one type, with no list or map in it. NaNs equal each other, and -0.0 equals 0.0.
typedef struct {
  size_t size;
  // Whether a null equals a null. Within structs it always does.
  bool null_safe;
  PlinthExpr left;
  PlinthExpr right;
} PlinthJoinKey;

// How to join two sides. Two rows match if all their keys are equal and the condition holds.
typedef struct {
  size_t size;
  // A PlinthJoinKind.
  uint32_t kind;
  // Whether the left side is the one that is built, which is quicker if it is the smaller.
  bool build_left;
  // With none, it is a nested-loop join.
  const PlinthJoinKey *keys;
  size_t key_count;
  // 0, or an expression that may name any column whose name only one side has.
  PlinthExpr condition;
  // The names of the columns to give, or null for all.
  const PlinthBytes *columns;
  size_t column_count;
  // About the most that a batch of more than one row takes. 0 suits the device.
  uint64_t batch_bytes;
} PlinthJoinOptions;

// The built side of a join. Any number of threads may probe it at once, each on a stream of its device.
typedef PlinthHandle PlinthJoinTable;

// Gives the rows of one probe, in batches of a bounded size.
typedef PlinthHandle PlinthExecution;

// An open Parquet file and its footer. It belongs to no device.
typedef PlinthHandle PlinthFile;

// A field of a file with no fields inside it. Each has a column chunk in every row group.
typedef struct {
  size_t size;
  PlinthPhysicalType physical_type;
  // How many stored names lead to it from its top-level field, with those of groups that only spell a list or a map.
  size_t path_length;
} PlinthLeafInfo;

// What a footer holds.
typedef struct {
  size_t size;
  uint64_t rows;
  size_t row_group_count;
  size_t key_value_count;
  // How many fields have no fields inside them. Each has a column chunk in every row group.
  size_t leaf_count;
  // The program that wrote the file, valid while it is open. Its data is null if the file does not say.
  PlinthBytes writer;
} PlinthFileInfo;

// A horizontal part of a file.
typedef struct {
  size_t size;
  uint64_t rows;
  // The offset in the file of its first column's first page.
  uint64_t start;
  // The bytes that its columns take in the file.
  uint64_t compressed_bytes;
} PlinthRowGroupInfo;

// An entry of a footer's metadata. One that a file gave is valid while the file is open.
typedef struct {
  size_t size;
  PlinthBytes key;
  // Its data is null if the key has no value.
  PlinthBytes value;
} PlinthKeyValue;

// What to read: which rows of which files, and which columns. It belongs to no device, and may be read many times.
typedef PlinthHandle PlinthScan;

// Counts of a reader's work.
typedef struct {
  size_t size;
  // The rows in the batches given.
  uint64_t rows;
  // The bytes taken from the files, apart from their footers. Bytes that were taken twice count twice.
  uint64_t bytes_read;
  // The most device memory that one call has used, with the batch that it gave.
  uint64_t peak_bytes;
  // The row groups that the footer's statistics ruled out. Pruning is all done by the first call.
  uint64_t row_groups_skipped_by_statistics;
  // The row groups that statistics left and Bloom filters ruled out.
  uint64_t row_groups_skipped_by_bloom_filter;
  // The row groups that those left and dictionaries ruled out.
  uint64_t row_groups_skipped_by_dictionary;
  // The rows of the remaining row groups that the statistics of pages ruled out.
  uint64_t rows_skipped_by_page_index;
  // The rows that were read, and failed the filter or were deleted.
  uint64_t rows_filtered_out;
  // The rows filtered out for which only the filter's own columns were decoded.
  uint64_t rows_skipped_in_second_step;
} PlinthReadMetrics;

// Some reductions, and their results over all the columns added so far. It belongs to no device.
typedef PlinthHandle PlinthTotals;

// What a scan takes from each of its files.
typedef struct {
  size_t size;
  // The columns to read, in order, or null for all. A path such as "address.city" gives the column with only that
  // field. With a count of 0, batches have only their numbers of rows.
  const PlinthBytes *columns;
  size_t column_count;
  // The most bytes that a batch of more than one row may have. With 0 the device's readers aim to share half of its
  // memory, and at 1 GiB at most on the CPU.
  uint64_t batch_bytes;
  // The most device memory that reading a batch may use, with that batch. 0 is all that is free.
  uint64_t working_bytes;
  // Has no effect: CRCs are checked unless `skip_crcs` is set.
  bool check_crcs;
  // A PlinthMatch, for `schema`.
  uint32_t matching;
  // A struct type to read every file as. A field that a file lacks is null, and other types are converted where no
  // value is rounded. With 0, every file must have the columns of the first, with the same names and types.
  PlinthType schema;
  // A boolean expression, or 0. Only the rows where it is true are given, and as little as can be is read of the
  // others. It may name top-level columns that are not read.
  PlinthExpr filter;
  // The same for a caller that evaluates it itself: only what metadata rules out is skipped.
  PlinthExpr prune;
  // Whether to read a page even if it does not match the CRC in its header.
  bool skip_crcs;
  // The PlinthEvidence by which no rows are skipped, for files in which it is false.
  uint32_t ignored_evidence;
} PlinthScanOptions;

// A part of a file.
typedef struct {
  size_t size;
  // A PlinthSplitKind, which says what the other fields mean.
  uint32_t kind;
  uint64_t start;
  uint64_t length;
  const size_t *row_groups;
  size_t row_group_count;
} PlinthSplit;

// What to sort by. The order is Spark's: NaN is the greatest float, -0.0 equals 0.0, strings compare by their bytes,
// and structs by their fields, in which a null is least.
typedef struct {
  size_t size;
  bool descending;
  // Whether nulls come after the values, in either direction.
  bool nulls_last;
  // Of any type that has no list or map in it.
  PlinthExpr key;
} PlinthSortKey;

// Bytes that a source is asked for.
typedef struct {
  // Where they start in the file.
  uint64_t offset;
  // The memory to fill, all of it, before the call returns. It is pinned where the bytes are on their way to a GPU.
  void *data;
  uint64_t length;
} PlinthRangeRequest;

// Fills every request, and may share them among its own threads. It runs only on a thread that is opening the file or
// asking a reader for a batch.
//
// It returns null, or else a message that stays valid until that call returns, which then fails with an I/O error.
typedef const char *(*PlinthReadRanges)(void *context, const PlinthRangeRequest *requests, size_t count);

// What a footer says of one leaf column in one row group. Statistics that cannot be trusted are left out.
typedef PlinthHandle PlinthColumnChunk;

// A column chunk's sizes and counts.
typedef struct {
  size_t size;
  // The format's name for its compression, such as "SNAPPY" or "UNCOMPRESSED". Cascaded is marked as "LZO".
  PlinthBytes codec;
  // Whether some value is known to equal each bound. Writers may shorten a string, and a zero may have either sign.
  bool is_min_exact;
  bool is_max_exact;
  // How many values it has. Nulls and empty lists count.
  uint64_t values;
  // The bytes that its pages take in the file.
  uint64_t compressed_bytes;
  // The bytes that its pages take once they are decompressed, and still encoded.
  uint64_t uncompressed_bytes;
  // How many of its values are null, or -1 if that is not known.
  int64_t null_count;
  // How many of its values are NaN, or -1 if that is not known.
  int64_t nan_count;
} PlinthColumnChunkInfo;

// The root of a type. What does not apply to its kind is zero.
typedef struct {
  size_t size;
  // A PlinthTypeKind.
  uint32_t kind;
  // A decimal's digits in all, from 1 to 76.
  int32_t precision;
  // A decimal's digits after the point.
  int32_t scale;
  // A time's or a timestamp's PlinthTimeUnit.
  uint32_t unit;
  // Whether a timestamp's values are instants in UTC rather than readings of a local clock.
  bool is_utc;
  // The bytes of one value, where that is a fixed whole number. plinth_type_new() reads it for fixed binary alone.
  uint64_t byte_width;
  // How many fields are directly inside it. plinth_type_new() does not read it.
  size_t child_count;
} PlinthTypeInfo;

// A named child of a type.
typedef struct {
  size_t size;
  bool is_nullable;
  bool has_id;
  // The number by which a table format knows the field, whatever it is called. Parquet files store it.
  int32_t id;
  // From plinth_type_field(), it is valid while the parent type is open.
  PlinthBytes name;
  // A PlinthAnnotation.
  uint32_t annotation;
  // For PLINTH_ANNOTATION_OTHER, the LogicalType union in Thrift's compact protocol. It is valid as the name is.
  PlinthBytes logical_type;
} PlinthFieldInfo;

// How one column, or every column, is stored.
typedef struct {
  size_t size;
  // Whether to have no codec at all.
  bool uncompressed;
  // A PlinthEncoding.
  uint32_t encoding;
  // A field, or the fields on the way to it joined with dots. If its data is null, these are the file's settings,
  // which apply to the columns that can have them.
  PlinthBytes column;
  // Null leaves the codec as it is. Only Plinth reads a Cascaded column, whose value type is the column's own.
  const PlinthCodec *codec;
  // Unless it is 0, the column gets Bloom filters with this rate of false positives, such as 0.01.
  double bloom_filter_rate;
} PlinthColumnOptions;

// States that each row group is sorted by a flat field. The writer neither sorts the rows nor checks their order.
typedef struct {
  size_t size;
  bool is_descending;
  bool has_nulls_first;
  PlinthBytes column;
} PlinthSortingColumn;

// How a file is written. By default every column has a dictionary and Snappy. A limit of 0 is its default.
typedef struct {
  size_t size;
  const PlinthColumnOptions *columns;
  size_t column_count;
  // 1, the default, or 2.
  uint32_t page_version;
  // Where a row group ends: by default at 1,048,576 rows, or 256 MiB of columns in memory.
  uint64_t row_group_rows;
  uint64_t row_group_bytes;
  // Where a page ends: by default at 20,000 rows, or about 1 MiB before compression.
  uint64_t page_rows;
  uint64_t page_bytes;
  // Where a chunk gives up its dictionary: by default at about 1 MiB.
  uint64_t dictionary_bytes;
  // Metadata for the footer, which may be any bytes.
  const PlinthKeyValue *key_values;
  size_t key_value_count;
  // Whether to leave out the pages' CRCs, by which readers notice damage.
  bool without_crcs;
  // The most significant first.
  const PlinthSortingColumn *sorting_columns;
  size_t sorting_column_count;
} PlinthWriteOptions;

// Writes batches as one Parquet file. Closing it before its commit aborts the file.
//
// After running out of memory, or a batch that does not match the schema, it has the rows that it had, and the call
// may be tried again. Any other failure aborts the file and frees everything, and later calls repeat it.
typedef PlinthHandle PlinthWriter;

// Takes the file's next bytes, which are valid until it returns. It runs only on a thread that is calling the writer.
//
// It returns null, or else a message that stays valid until that call returns, which then fails with an I/O error.
typedef const char *(*PlinthWriteBytes)(void *context, const void *data, size_t length);

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The library's version, such as "0.1.0".
const char *plinth_version(void);

// Closes a handle of any kind; closing 0 does nothing. What was made from it, and calls and queued work that use it,
// keep their own share of the object.
PlinthStatus plinth_close(PlinthHandle handle);

// Waits for a batch and copies it to the host, as one Arrow struct array with a child for each column.
PlinthStatus plinth_batch_export(PlinthStream stream,
                                 PlinthBatch batch,
                                 const PlinthExportOptions *options,
                                 struct ArrowSchema *schema,
                                 struct ArrowArray *array);

// Shares a batch's device memory, as one Arrow struct array. Only what changes width is copied. On a GPU its
// `sync_event` completes when the batch does. Finish your own work on the array before you release it.
PlinthStatus plinth_batch_export_device(PlinthStream stream,
                                        PlinthBatch batch,
                                        const PlinthExportOptions *options,
                                        struct ArrowSchema *schema,
                                        struct ArrowDeviceArray *array);

// Gives host copies of a reader's remaining batches, as a stream that shares the reader. One schema holds for them
// all: without `wide_offsets`, a batch that needs 64-bit offsets is cut into several.
PlinthStatus plinth_reader_export(PlinthReader reader,
                                  const PlinthExportOptions *options,
                                  struct ArrowArrayStream *batches);

// The same, with the arrays of plinth_batch_export_device().
PlinthStatus plinth_reader_export_device(PlinthReader reader,
                                         const PlinthExportOptions *options,
                                         struct ArrowDeviceArrayStream *batches);

// Copies an Arrow array from the host to the stream's device, and releases it. The schema stays the caller's, and so
// does the array after a failure. A record batch arrives as a struct, for plinth_batch_from_struct().
PlinthStatus plinth_column_import(PlinthStream stream,
                                  const struct ArrowSchema *schema,
                                  struct ArrowArray *array,
                                  PlinthColumn *column);

// Takes over an Arrow array on the stream's GPU, and releases it after Plinth's last use. Only decimals of another
// width are copied. The rest, and an array on the CPU, are as for plinth_column_import().
PlinthStatus plinth_column_import_device(PlinthStream stream,
                                         const struct ArrowSchema *schema,
                                         struct ArrowDeviceArray *array,
                                         PlinthColumn *column);

// Makes a batch from `count` names, at least one, and as many columns of one length. Every field is nullable.
PlinthStatus plinth_batch_new(const PlinthBytes *names, const PlinthColumn *columns, size_t count, PlinthBatch *batch);

// Makes a batch from a struct type, and a column of `rows` rows for each of its `count` fields.
PlinthStatus plinth_batch_with_schema(PlinthType schema,
                                      uint64_t rows,
                                      const PlinthColumn *columns,
                                      size_t count,
                                      PlinthBatch *batch);

// Makes a batch with a column for each field of a struct column that has no validity.
PlinthStatus plinth_batch_from_struct(PlinthColumn records, PlinthBatch *batch);

// Counts a batch's rows.
PlinthStatus plinth_batch_rows(PlinthBatch batch, uint64_t *rows);

// Counts the bytes of a batch's buffers, which a scan's `batch_bytes` limits.
PlinthStatus plinth_batch_bytes(PlinthBatch batch, uint64_t *bytes);

// Gives a batch's fields, as a struct type.
PlinthStatus plinth_batch_schema(PlinthBatch batch, PlinthType *schema);

// Gives the column at a position of the batch's schema.
PlinthStatus plinth_batch_column(PlinthBatch batch, size_t index, PlinthColumn *column);

// Gives some of the rows, not copied.
PlinthStatus plinth_batch_slice(PlinthBatch batch, uint64_t first_row, uint64_t rows, PlinthBatch *slice);

// Makes an empty filter of at least `bits` bits, which suits this many items, as Spark's `BloomFilter.create` does.
// Spark writes version 1 before 4.1, and 2 from then on.
PlinthStatus plinth_bloom_filter_new(PlinthStream stream,
                                     uint64_t items,
                                     uint64_t bits,
                                     uint32_t version,
                                     PlinthBloomFilter *filter);

// Makes the filter that Spark's `BloomFilter.writeTo`, or plinth_bloom_filter_write(), has written.
PlinthStatus plinth_bloom_filter_read(PlinthStream stream, PlinthBytes bytes, PlinthBloomFilter *filter);

// Adds the values that are not null.
PlinthStatus plinth_bloom_filter_add(PlinthStream stream, PlinthBloomFilter filter, PlinthColumn items);

// Makes booleans that say whether each value may have been added. That of a null is false.
PlinthStatus plinth_bloom_filter_might_contain(PlinthStream stream,
                                               PlinthBloomFilter filter,
                                               PlinthColumn items,
                                               PlinthColumn *result);

// Writes as many as fit of the bytes that Spark's `BloomFilter.readFrom` takes, and gives the length of them all.
PlinthStatus plinth_bloom_filter_write(PlinthStream stream,
                                       PlinthBloomFilter filter,
                                       uint8_t *bytes,
                                       size_t capacity,
                                       size_t *length);

// Allocates device memory of unspecified content, aligned for any value.
PlinthStatus plinth_device_buffer_allocate(PlinthStream stream, uint64_t length, PlinthDeviceBuffer *buffer);

// Uses device memory that the caller already has; on the CPU that is host memory. Plinth's uses of it come after the
// work queued on the stream so far.
PlinthStatus plinth_device_buffer_wrap(PlinthStream stream,
                                       uint64_t address,
                                       uint64_t length,
                                       PlinthRelease release,
                                       void *context,
                                       PlinthDeviceBuffer *buffer);

// Gives some of the bytes, not copied.
PlinthStatus plinth_device_buffer_slice(PlinthDeviceBuffer buffer,
                                        uint64_t offset,
                                        uint64_t length,
                                        PlinthDeviceBuffer *slice);

// Says where the bytes lie.
PlinthStatus plinth_device_buffer_describe(PlinthDeviceBuffer buffer, PlinthDeviceBufferInfo *info);

// Allocates host memory of unspecified content. A GPU's is pinned.
PlinthStatus plinth_host_buffer_allocate(PlinthDevice device, uint64_t length, PlinthHostBuffer *buffer);

// Uses the caller's host memory.
PlinthStatus plinth_host_buffer_wrap(void *data,
                                     uint64_t length,
                                     PlinthRelease release,
                                     void *context,
                                     PlinthHostBuffer *buffer);

// Uses host memory that Plinth must not write to, such as a mapped file.
PlinthStatus plinth_host_buffer_wrap_read_only(const void *data,
                                               uint64_t length,
                                               PlinthRelease release,
                                               void *context,
                                               PlinthHostBuffer *buffer);

// Gives some of the bytes, not copied.
PlinthStatus plinth_host_buffer_slice(PlinthHostBuffer buffer,
                                      uint64_t offset,
                                      uint64_t length,
                                      PlinthHostBuffer *slice);

// Says where the bytes lie.
PlinthStatus plinth_host_buffer_describe(PlinthHostBuffer buffer, PlinthHostBufferInfo *info);

// Waits for the queued copies to and from a host buffer.
PlinthStatus plinth_host_buffer_wait(PlinthHostBuffer buffer);

// Copies host bytes to a device buffer of the same length. From pinned memory the copy is only queued; other memory
// may be changed as soon as this returns.
PlinthStatus plinth_copy_to_device(PlinthStream stream, PlinthHostBuffer from, PlinthDeviceBuffer to);

// Copies device bytes to a host buffer of the same length. To pinned memory the copy is only queued; other memory is
// filled when this returns.
PlinthStatus plinth_copy_to_host(PlinthStream stream, PlinthDeviceBuffer from, PlinthHostBuffer to);

// Queues a copy between two device buffers of the same length, which must not overlap.
PlinthStatus plinth_copy_on_device(PlinthStream stream, PlinthDeviceBuffer from, PlinthDeviceBuffer to);

// Makes a chunk of each buffer. They may lie at any address.
PlinthStatus plinth_chunks_new(PlinthStream stream,
                               const PlinthDeviceBuffer *buffers,
                               size_t count,
                               PlinthChunks *chunks);

// Makes a chunk of each of `count` ranges of one buffer.
PlinthStatus plinth_chunks_of(PlinthStream stream,
                              PlinthDeviceBuffer buffer,
                              const uint64_t *offsets,
                              const uint64_t *lengths,
                              size_t count,
                              PlinthChunks *chunks);

// Makes chunks of these lengths and of unspecified content, in one new allocation.
PlinthStatus plinth_chunks_allocate(PlinthStream stream, const uint64_t *lengths, size_t count, PlinthChunks *chunks);

// Gives the start of each chunk, not copied. With a batch's outputs and its sizes, that is what the batch wrote.
PlinthStatus plinth_chunks_trim(PlinthStream stream,
                                PlinthChunks chunks,
                                const uint64_t *sizes,
                                size_t count,
                                PlinthChunks *trimmed);

// Gives the number of chunks.
PlinthStatus plinth_chunks_count(PlinthChunks chunks, size_t *count);

// Gives the bytes of the chunk at `index`.
PlinthStatus plinth_chunks_buffer(PlinthChunks chunks, size_t index, PlinthDeviceBuffer *buffer);

// Gives an output size that is enough to compress any `plain_size` bytes, on any device.
PlinthStatus plinth_compress_bound(const PlinthCodec *codec, uint64_t plain_size, uint64_t *bound);

// Queues the compression of each input into the output of the same index, by the rules of plinth_decompress().
PlinthStatus plinth_compress(PlinthStream stream,
                             const PlinthCodec *codec,
                             PlinthChunks inputs,
                             PlinthChunks outputs,
                             PlinthChunkJob *job);

// Queues the decompression of each input into the output of the same index.
//
// An input has at most 2^31 - 1 bytes. An output may be larger than it needs to be, and may not overlap another or an
// input. A chunk that fails gets a status and leaves the others alone. Nothing outside the outputs is written, but
// their bytes past each result's size are unspecified.
PlinthStatus plinth_decompress(PlinthStream stream,
                               const PlinthCodec *codec,
                               PlinthChunks inputs,
                               PlinthChunks outputs,
                               PlinthChunkJob *job);

// Queues a look at the plain size that each compressed chunk states. Only decompression shows that it is true.
//
// The call is unsupported for LZ4 and Deflate, and so is a chunk with a Zstd frame that leaves its size out. GZIP
// gives the size of the last member, which is too small where there are several.
PlinthStatus plinth_plain_sizes(PlinthStream stream,
                                const PlinthCodec *codec,
                                PlinthChunks inputs,
                                PlinthChunkJob *job);

// Waits for a batch of `count` chunks, and gives each one's status and size. The size of one that failed is 0.
PlinthStatus plinth_chunk_job_wait(PlinthChunkJob job, size_t count, PlinthChunkStatus *statuses, uint64_t *sizes);

// Waits for a batch, and fails with the error of its first chunk that failed. An output that is too small is an
// invalid argument.
PlinthStatus plinth_chunk_job_check(PlinthChunkJob job);

// Makes a column of booleans or fixed-width values that shares the caller's buffers. `validity` may be 0. Numbers must
// be aligned to their width, or to 8 bytes if they are wider.
PlinthStatus plinth_column_new(PlinthType type,
                               uint64_t length,
                               PlinthDeviceBuffer values,
                               PlinthDeviceBuffer validity,
                               PlinthColumn *column);

// Gives a column's shape.
PlinthStatus plinth_column_describe(PlinthColumn column, PlinthColumnInfo *info);

// Gives the type of a column's values.
PlinthStatus plinth_column_type(PlinthColumn column, PlinthType *type);

// Gives the buffer with a PlinthBufferRole, or 0 if the column has none. A slice gives its whole column's.
PlinthStatus plinth_column_buffer(PlinthColumn column, uint32_t role, PlinthDeviceBuffer *buffer);

// Gives the column for one of the type's children.
PlinthStatus plinth_column_child(PlinthColumn column, size_t index, PlinthColumn *child);

// Gives some of the rows, not copied.
PlinthStatus plinth_column_slice(PlinthColumn column, uint64_t first_row, uint64_t rows, PlinthColumn *slice);

// Copies the values of a fixed-width column's own rows to host memory, and waits for them. They take its length times
// its type's width, and what a null row holds is unspecified.
PlinthStatus plinth_copy_values(PlinthStream stream, PlinthColumn from, void *to, uint64_t capacity);

// Makes a string or binary column that shares the caller's buffers. Row i is `bytes` from `offsets[i]` up to
// `offsets[i + 1]`. The `length + 1` offsets take `offset_width` bytes each, 4 or 8, and are aligned to that. This
// waits to check them: one that is negative, less than the one before it or past the bytes is an invalid argument.
// `validity` may be 0.
PlinthStatus plinth_column_new_strings(PlinthType type,
                                       uint64_t length,
                                       PlinthDeviceBuffer offsets,
                                       uint64_t offset_width,
                                       PlinthDeviceBuffer bytes,
                                       PlinthDeviceBuffer validity,
                                       PlinthColumn *column);

// Makes a column of lists of `elements`. The other arguments are as for plinth_column_new_strings().
PlinthStatus plinth_column_new_lists(uint64_t length,
                                     PlinthDeviceBuffer offsets,
                                     uint64_t offset_width,
                                     PlinthColumn elements,
                                     PlinthDeviceBuffer validity,
                                     PlinthColumn *column);

// Makes a column of maps: lists of `keys`, which have no validity, and of as many `values`. The other arguments are as
// for plinth_column_new_strings().
PlinthStatus plinth_column_new_maps(uint64_t length,
                                    PlinthDeviceBuffer offsets,
                                    uint64_t offset_width,
                                    PlinthColumn keys,
                                    PlinthColumn values,
                                    PlinthDeviceBuffer validity,
                                    PlinthColumn *column);

// Makes a column of structs from `count` names and as many columns of `length` rows. `validity` may be 0.
PlinthStatus plinth_column_new_structs(uint64_t length,
                                       const PlinthBytes *names,
                                       const PlinthColumn *columns,
                                       size_t count,
                                       PlinthDeviceBuffer validity,
                                       PlinthColumn *column);

// Counts the list of devices: every GPU and then the CPU. Where no GPU is found, one entry says why.
PlinthStatus plinth_device_list_count(size_t *count);

// Describes one entry of the list of devices, without opening it.
PlinthStatus plinth_device_list_entry(size_t index, PlinthDeviceInfo *info);

// Opens a device.
PlinthStatus plinth_device_open(const PlinthDeviceOptions *options, PlinthDevice *device);

// Says which device this is, and how much memory is in use.
PlinthStatus plinth_device_describe(PlinthDevice device, PlinthDeviceState *state);

// Makes a stream.
PlinthStatus plinth_stream_new(PlinthDevice device, PlinthStream *stream);

// Uses the caller's `CUstream` or `cudaStream_t`, which may not be a default stream. It must belong to this GPU's
// primary context, and outlive the result and its readers.
PlinthStatus plinth_stream_wrap(PlinthDevice device, uint64_t cuda_stream, PlinthStream *stream);

// Gives the `CUstream`, for ordering the caller's own kernels with Plinth's, or 0 on the CPU.
PlinthStatus plinth_stream_cuda_handle(PlinthStream stream, uint64_t *cuda_stream);

// Waits for all the work queued so far.
PlinthStatus plinth_stream_synchronize(PlinthStream stream);

// Reads an expression in a small part of Spark's SQL, such as "price * (1 - discount) > 99.5".
PlinthStatus plinth_expr_parse(const char *text, PlinthExpr *expr);

// Makes a reference to the column with exactly this name. A schema that has several is refused when it meets this.
PlinthStatus plinth_expr_column(PlinthBytes name, PlinthExpr *expr);

// Makes a constant from its bytes as a column would hold them, except that a boolean takes a byte. With a null `value`
// and a length of 0, it is the null of that type.
PlinthStatus plinth_expr_literal(PlinthType type, const void *value, size_t length, PlinthExpr *expr);

// Applies a PlinthOperator. The operands' types are checked when the result meets a schema.
PlinthStatus plinth_expr_apply(uint32_t operation, const PlinthExpr *operands, size_t count, PlinthExpr *expr);

// Calls the function of this name, such as "upper" or "try_add". The manual lists them.
PlinthStatus plinth_expr_call(const char *name, const PlinthExpr *arguments, size_t count, PlinthExpr *expr);

// Converts a value to another type, as Spark's cast does.
PlinthStatus plinth_expr_cast(PlinthExpr value, PlinthType to, PlinthExpr *expr);

// Gives the type of an expression's values over rows of a schema, or says what is wrong with it.
PlinthStatus plinth_expr_type(PlinthExpr expr, PlinthType schema, PlinthType *type);

// Writes an expression in the syntax of plinth_expr_parse(), in the way of plinth_type_print().
PlinthStatus plinth_expr_print(PlinthExpr expr, char *text, size_t capacity, size_t *length);

// Gives an expression's value in each row. An overflow is an invalid argument that names the first such row and the
// part of the expression. To report it, this waits for the work, unless the types show that there can be none.
PlinthStatus plinth_evaluate(PlinthStream stream, PlinthBatch batch, PlinthExpr expr, PlinthColumn *column);

// The message of this thread's last failure, as "kind: place: cause", or "". It is valid until the next failure there.
const char *plinth_last_error(void);

// Makes a column whose row i is row `indices[i]` of `column`, or null where that index is null. The indices may be of
// any integer type, and one that is out of range is an invalid argument.
PlinthStatus plinth_gather(PlinthStream stream, PlinthColumn column, PlinthColumn indices, PlinthColumn *result);

// As plinth_gather(), for every column of a batch. If the indices have a validity, every field becomes nullable.
PlinthStatus plinth_gather_batch(PlinthStream stream, PlinthBatch batch, PlinthColumn indices, PlinthBatch *result);

// Makes a column of the rows at which the boolean `mask` is true, in order. False and null drop a row.
PlinthStatus plinth_filter(PlinthStream stream, PlinthColumn column, PlinthColumn mask, PlinthColumn *result);

// As plinth_filter(), for every column of a batch. The mask is read once.
PlinthStatus plinth_filter_batch(PlinthStream stream, PlinthBatch batch, PlinthColumn mask, PlinthBatch *result);

// Makes a query with no filter, keys or aggregates yet. With no keys there is always one group, even of no rows.
PlinthStatus plinth_group_by_new(PlinthGroupBy *query);

// Leaves out the rows for which a predicate is false or null. A second call adds its condition with `and`.
PlinthStatus plinth_group_by_filter(PlinthGroupBy query, PlinthExpr predicate);

// Adds a key of any type that is not nested. Nulls make a group, so do all NaNs, and -0.0 groups with 0.0.
PlinthStatus plinth_group_by_key(PlinthGroupBy query, PlinthBytes name, PlinthExpr key);

// Adds a PlinthReduction of each group's values that are not null: their count, min, max, sum or mean.
PlinthStatus plinth_group_by_aggregate(PlinthGroupBy query, PlinthBytes name, uint32_t reduction, PlinthExpr values);

// Adds the number of each group's rows.
PlinthStatus plinth_group_by_count_rows(PlinthGroupBy query, PlinthBytes name);

// Checks a query against the schema of the batches to come, which is a struct type, and starts to group them.
PlinthStatus plinth_groups_new(PlinthStream stream, PlinthGroupBy query, PlinthType schema, PlinthGroups *groups);

// Gives the fields of the result as a struct type: the keys, then the aggregates.
PlinthStatus plinth_groups_schema(PlinthGroups groups, PlinthType *schema);

// Adds the rows of a batch, which may then be closed.
PlinthStatus plinth_groups_add(PlinthGroups groups, PlinthBatch batch);

// Gives a row for each group, in no particular order. Fails if an exact sum or mean does not fit its type. More
// batches may be added afterwards.
PlinthStatus plinth_groups_result(PlinthGroups groups, PlinthBatch *result);

// Makes empty bins on the stream's device, for columns of one type of number, date, time or timestamp.
PlinthStatus plinth_histogram_new(PlinthStream stream,
                                  PlinthType type,
                                  const PlinthBins *bins,
                                  PlinthHistogram *histogram);

// Queues the counting of a column's values, on any stream of the device. After a failure none are counted.
PlinthStatus plinth_histogram_add(PlinthHistogram histogram, PlinthStream stream, PlinthColumn column);

// Waits for the counts so far, and writes one for each bin. `capacity` is how many there is room for.
PlinthStatus plinth_histogram_counts(PlinthHistogram histogram, PlinthStream stream, uint64_t *counts, size_t capacity);

// Gives the edge where bin `index` starts, or for the number of bins where the last one ends. Unless the values are
// floats, an edge that lies between two of them is rounded up.
PlinthStatus plinth_histogram_edge(PlinthHistogram histogram, uint64_t index, PlinthScalar *edge);

// Queues a copy of the counts so far into a column of uint64.
PlinthStatus plinth_histogram_to_column(PlinthHistogram histogram, PlinthStream stream, PlinthColumn *column);

// Makes a batch of no rows, as for a side that has none. The schema is a struct type.
PlinthStatus plinth_batch_empty(PlinthStream stream, PlinthType schema, PlinthBatch *batch);

// Builds one side of a join from all its rows. `probing` is the schema of the other side's batches, as a struct type.
PlinthStatus plinth_join_table_new(PlinthStream stream,
                                   const PlinthJoinOptions *options,
                                   PlinthBatch built,
                                   PlinthType probing,
                                   PlinthJoinTable *table);

// Gives the fields of the join's batches, as a struct type.
PlinthStatus plinth_join_table_schema(PlinthJoinTable table, PlinthType *schema);

// Starts on the rows that a batch of the other side gives. Its pairs come in the order of its own rows, and then of
// the built ones. An outer join's unmatched rows may follow them.
PlinthStatus plinth_join_probe(PlinthStream stream,
                               PlinthJoinTable table,
                               PlinthBatch batch,
                               PlinthExecution *execution);

// Starts on the rows that the built side gives of its own, such as those that an outer join has not matched. Ask for
// them once every probe has given its last batch.
PlinthStatus plinth_join_finish(PlinthStream stream, PlinthJoinTable table, PlinthExecution *execution);

// Computes the next batch, or gives 0 after the last. A failure ends the execution, and every later call repeats it.
PlinthStatus plinth_execution_next(PlinthExecution execution, PlinthBatch *batch);

// Makes a plinth_execution_next() that is in progress end soon, and it and all later ones fail as cancelled.
PlinthStatus plinth_execution_cancel(PlinthExecution execution);

// Describes a leaf. Leaves are numbered depth first through the file's schema.
PlinthStatus plinth_file_leaf(PlinthFile file, size_t leaf, PlinthLeafInfo *info);

// Gives one of the names on a leaf's path, which is valid while the file is open.
PlinthStatus plinth_file_leaf_name(PlinthFile file, size_t leaf, size_t index, PlinthBytes *name);

// Gives the type of a leaf's values.
PlinthStatus plinth_file_leaf_type(PlinthFile file, size_t leaf, PlinthType *type);

// Opens the file at a path, which need not be UTF-8, and reads its footer.
PlinthStatus plinth_file_open_path(const char *path, PlinthFile *file);

// Opens a whole file in host memory. Error messages call it `name`.
PlinthStatus plinth_file_open_host(PlinthHostBuffer bytes, const char *name, PlinthFile *file);

// Opens a whole file in device memory, at any address. Error messages call it `name`.
PlinthStatus plinth_file_open_device(PlinthDeviceBuffer bytes, const char *name, PlinthFile *file);

// Counts a file's rows, row groups, leaves and metadata entries.
PlinthStatus plinth_file_describe(PlinthFile file, PlinthFileInfo *info);

// Gives a file's fields, as a struct type.
PlinthStatus plinth_file_schema(PlinthFile file, PlinthType *schema);

// Describes a row group.
PlinthStatus plinth_file_row_group(PlinthFile file, size_t index, PlinthRowGroupInfo *info);

// Gives an entry of the footer's metadata, byte for byte: it need not be UTF-8.
PlinthStatus plinth_file_key_value(PlinthFile file, size_t index, PlinthKeyValue *entry);

// Finds the scan's columns in every file, checks their types, and makes a reader at its start.
PlinthStatus plinth_reader_new(PlinthStream stream, PlinthScan scan, PlinthReader *reader);

// Gives the fields of a reader's batches, as a struct type.
PlinthStatus plinth_reader_schema(PlinthReader reader, PlinthType *schema);

// Reads the next batch, or gives 0 after the last. After a failure the reader is where it was, so the call may be
// tried again.
PlinthStatus plinth_reader_next(PlinthReader reader, PlinthBatch *batch);

// Makes a plinth_reader_next() that is in progress end soon, and it and all later ones fail as cancelled.
PlinthStatus plinth_reader_cancel(PlinthReader reader);

// Counts a reader's work up to the end of its last plinth_reader_next(). It does not wait for one in progress.
PlinthStatus plinth_reader_metrics(PlinthReader reader, PlinthReadMetrics *metrics);

// Says whether a column of a type has a PlinthReduction.
PlinthStatus plinth_reduction_applies(uint32_t reduction, PlinthType type, bool *applies);

// Makes the totals of no rows, for an array of PlinthReduction.
PlinthStatus plinth_totals_new(const uint32_t *reductions, size_t count, PlinthTotals *totals);

// Reduces a column in one pass, waits, and takes in the results. It must have the type of those before it. After a
// failure the totals are as they were.
PlinthStatus plinth_totals_add(PlinthTotals totals, PlinthStream stream, PlinthColumn column);

// Gives the result of the reduction at `index`.
PlinthStatus plinth_totals_result(PlinthTotals totals, size_t index, PlinthScalar *result);

// Writes the result at `index` for people, in the way of plinth_type_print().
PlinthStatus plinth_totals_print(PlinthTotals totals, size_t index, char *text, size_t capacity, size_t *length);

// Makes a column whose row i is a PlinthReduction of the elements of list i, or null where that list is. Its type is
// the elements' for the least and greatest, and otherwise Spark's: a sum of integers has 64 bits. This waits to learn
// whether each result fits, and is an invalid argument if not.
PlinthStatus plinth_reduce_lists(PlinthStream stream, PlinthColumn lists, uint32_t reduction, PlinthColumn *results);

// Makes a column whose row i is a PlinthReduction of rows 0 to i. Nulls are left out, and the result is null until
// there is a value. Types and overflow are as for plinth_reduce_lists().
PlinthStatus plinth_inclusive_scan(PlinthStream stream, PlinthColumn column, uint32_t reduction, PlinthColumn *results);

// The same without row i itself. The first row is therefore null, or a count of 0.
PlinthStatus plinth_exclusive_scan(PlinthStream stream, PlinthColumn column, uint32_t reduction, PlinthColumn *results);

// Makes a scan with no files yet.
PlinthStatus plinth_scan_new(const PlinthScanOptions *options, PlinthScan *scan);

// Adds part of a file, or with a null `split` all of it. Rows come in the order of these calls, and a batch may span
// several files.
PlinthStatus plinth_scan_add(PlinthScan scan, PlinthFile file, const PlinthSplit *split);

// Deals a batch's rows into `count` partitions, at most 2^24, by the Murmur3 of some keys of any type, exactly as
// Spark's hash partitioning does. Each keeps its rows' order, and all are slices of one new batch.
PlinthStatus plinth_partition_by_hash(PlinthStream stream,
                                      PlinthBatch batch,
                                      const PlinthExpr *keys,
                                      size_t key_count,
                                      PlinthBatch *partitions,
                                      uint32_t count);

// The same by `count - 1` bounds, which have a column for each key and are sorted. A row goes to the partition of the
// first bound that it does not come after, or else to the last.
PlinthStatus plinth_partition_by_range(PlinthStream stream,
                                       PlinthBatch batch,
                                       const PlinthSortKey *keys,
                                       size_t key_count,
                                       PlinthBatch bounds,
                                       PlinthBatch *partitions,
                                       uint32_t count);

// The same with a row to each partition in turn, from the `first`.
PlinthStatus plinth_partition_round_robin(PlinthStream stream,
                                          PlinthBatch batch,
                                          uint32_t first,
                                          PlinthBatch *partitions,
                                          uint32_t count);

// Compresses some batches, such as the partitions of one, end to end in one buffer, and gives where each ends. The
// bytes are for a shuffle or a broadcast, and not for storing: only the same release can unpack them.
PlinthStatus plinth_pack(PlinthStream stream,
                         const PlinthBatch *batches,
                         size_t count,
                         uint64_t *ends,
                         PlinthDeviceBuffer *bytes);

// Makes one batch of all the packed ones that lie end to end in some bytes on the host. They must have the types of
// the schema, which is a struct type. Damaged bytes are corrupt input.
PlinthStatus plinth_unpack(PlinthStream stream, PlinthType schema, PlinthBytes bytes, PlinthBatch *result);

// Makes a column with the rows of one or more columns of one type, in order. It shares nothing with them.
PlinthStatus plinth_concat(PlinthStream stream, const PlinthColumn *columns, size_t count, PlinthColumn *result);

// As plinth_concat(), for each column of one or more batches. It has the first one's names.
PlinthStatus plinth_concat_batches(PlinthStream stream, const PlinthBatch *batches, size_t count, PlinthBatch *result);

// Makes a batch with the rows in the order of one or more keys. Rows whose keys are equal keep their order.
PlinthStatus plinth_sort(PlinthStream stream,
                         PlinthBatch batch,
                         const PlinthSortKey *keys,
                         size_t key_count,
                         PlinthBatch *result);

// Gives the first `rows` rows of plinth_sort(), without sorting the others.
PlinthStatus plinth_top(PlinthStream stream,
                        PlinthBatch batch,
                        const PlinthSortKey *keys,
                        size_t key_count,
                        uint64_t rows,
                        PlinthBatch *result);

// Makes one sorted batch of one or more that are sorted. Among equal keys, an earlier batch's rows come first.
PlinthStatus plinth_merge(PlinthStream stream,
                          const PlinthBatch *batches,
                          size_t count,
                          const PlinthSortKey *keys,
                          size_t key_count,
                          PlinthBatch *result);

// Opens a file of `length` bytes that the caller reads, such as an object in a store. Error messages call it `name`.
// `release` is called once the file and every scan and reader of it are closed, or if this fails.
PlinthStatus plinth_file_open_source(const char *name,
                                     uint64_t length,
                                     PlinthReadRanges read,
                                     PlinthRelease release,
                                     void *context,
                                     PlinthFile *file);

// Gives the chunk of a leaf in a row group. Leaves are numbered depth first through the file's schema.
PlinthStatus plinth_file_column_chunk(PlinthFile file, size_t row_group, size_t leaf, PlinthColumnChunk *chunk);

// Gives a column chunk's sizes and counts.
PlinthStatus plinth_column_chunk_describe(PlinthColumnChunk chunk, PlinthColumnChunkInfo *info);

// Gives a value that none in a column chunk is less than, or a null if none is known.
PlinthStatus plinth_column_chunk_min(PlinthColumnChunk chunk, PlinthScalar *min);

// Gives a value that none in a column chunk but NaN is greater than, or a null if none is known.
PlinthStatus plinth_column_chunk_max(PlinthColumnChunk chunk, PlinthScalar *max);

// Makes a type that has no children.
PlinthStatus plinth_type_new(const PlinthTypeInfo *info, PlinthType *type);

// Makes a type of a PlinthTypeKind that has children, from `count` fields and as many types. A list has one, its
// element. A map has one too, its entry, which is a struct of a key and a value.
PlinthStatus plinth_type_new_nested(uint32_t kind,
                                    const PlinthFieldInfo *fields,
                                    const PlinthType *types,
                                    size_t count,
                                    PlinthType *type);

// Describes the root of a type.
PlinthStatus plinth_type_describe(PlinthType type, PlinthTypeInfo *info);

// Gives the name, the id and the annotation of a child, and whether it may be null.
PlinthStatus plinth_type_field(PlinthType type, size_t index, PlinthFieldInfo *info);

// Gives the position of a struct type's field with exactly this name. Having none, or several, is an invalid argument.
PlinthStatus plinth_type_index_of(PlinthType type, PlinthBytes name, size_t *index);

// Gives the type of a child.
PlinthStatus plinth_type_child(PlinthType type, size_t index, PlinthType *child);

// Writes a type for people, such as "list<int32>". As snprintf() does, it cuts the text to fit with its NUL, and gives
// the length of all of it.
PlinthStatus plinth_type_print(PlinthType type, char *text, size_t capacity, size_t *length);

// Starts a file at a path, which holds what it held before until the commit. `schema` is a struct type.
PlinthStatus plinth_writer_new_path(PlinthStream stream,
                                    const char *path,
                                    PlinthType schema,
                                    const PlinthWriteOptions *options,
                                    PlinthWriter *writer);

// Starts a file whose bytes the caller takes, in order. They are a whole file only if the commit succeeds. Error
// messages call it `name`. `release` is called once the writer has committed, aborted or closed, or if this fails.
PlinthStatus plinth_writer_new_sink(PlinthStream stream,
                                    const char *name,
                                    PlinthWriteBytes write,
                                    PlinthRelease release,
                                    void *context,
                                    PlinthType schema,
                                    const PlinthWriteOptions *options,
                                    PlinthWriter *writer);

// Adds a batch's rows. Its columns are taken by position, and must have the schema's types. One that has the name of
// another in the schema is refused. The batch may be changed or closed as soon as this returns.
PlinthStatus plinth_writer_write(PlinthWriter writer, PlinthBatch batch);

// Writes the remaining rows and the footer, completes the file, and gives its size in bytes.
PlinthStatus plinth_writer_commit(PlinthWriter writer, uint64_t *size);

// Makes a call in progress on another thread end soon, and it and all later ones fail as cancelled.
PlinthStatus plinth_writer_cancel(PlinthWriter writer);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* PLINTH_H */
