//! Whatever reads as a replay link is written again as one that means the same.

#![no_main]

use backswing::lab::{rewrite_link, seal_link};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // The fuzzer would never guess a checksum, so the text is tried with a right one too.
    for link in [text.to_owned(), seal_link(text)] {
        if let Some(written) = rewrite_link(&link) {
            assert_eq!(rewrite_link(&written), Some(written));
        }
    }
});
