//! Any file is read as a recording, or refused in plain text.

#![no_main]

use backswing_netem::Link;

thread_local! {
    static FILE: tempfile::NamedTempFile = tempfile::NamedTempFile::new().unwrap();
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let path = FILE.with(|file| file.path().to_owned());
    std::fs::write(&path, bytes).unwrap();
    if let Err(error) = format!("trace={}", path.display()).parse::<Link>() {
        assert!(!error.to_string().contains(char::is_control), "{error:?}");
    }
});
