//! Any text is read as a script, or refused in plain text.

#![no_main]

use backswing_bots::Script;

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Err(error) = text.parse::<Script>() {
        assert!(!error.to_string().contains(char::is_control), "{error:?}");
    }
});
