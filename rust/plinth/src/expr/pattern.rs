//! Matching strings. It defines the results that the kernels must match.
//!
//! ```text
//! like := ("%" | "_" | "\\" byte | byte)*        any bytes, one UTF-8 character, or that byte
//! ```

use super::tree::Pattern;

const ESCAPE: u8 = b'\\';

impl Pattern {
    pub(super) fn matches(self, text: &[u8], sought: &[u8]) -> bool {
        match self {
            Self::Prefix => text.starts_with(sought),
            Self::Suffix => text.ends_with(sought),
            Self::Substring => sought.is_empty() || text.windows(sought.len()).any(|window| window == sought),
            Self::Like => is_like(text, sought),
        }
    }

    /// What every string that matches starts with.
    pub(super) fn start(self, sought: &[u8]) -> &[u8] {
        match self {
            Self::Prefix => sought,
            Self::Suffix | Self::Substring => &[],
            Self::Like => sought.split(|byte| matches!(*byte, b'%' | b'_' | ESCAPE)).next().unwrap_or_default(),
        }
    }
}

/// On a mismatch, the last `%` takes one more character. Earlier ones never need to.
fn is_like(mut text: &[u8], mut pattern: &[u8]) -> bool {
    let mut last_wildcard = None;
    loop {
        (text, pattern) = match (text, pattern) {
            (_, [b'%']) | ([], []) => return true,
            (_, [b'%', rest @ ..]) => *last_wildcard.insert((text, rest)),
            ([], _) => return false,
            (_, [b'_', rest @ ..]) => (after_character(text), rest),
            ([found, others @ ..], [ESCAPE, wanted, rest @ ..]) if found == wanted => (others, rest),
            ([found, others @ ..], [wanted, rest @ ..])
                if found == wanted && (*wanted != ESCAPE || rest.is_empty()) =>
            {
                (others, rest)
            }
            _ => match last_wildcard {
                Some((taken_to, rest)) => *last_wildcard.insert((after_character(taken_to), rest)),
                None => return false,
            },
        };
    }
}

fn after_character(text: &[u8]) -> &[u8] {
    let continuations = text[1..].iter().take_while(|&&byte| byte & 0xc0 == 0x80).count();
    &text[1 + continuations..]
}
