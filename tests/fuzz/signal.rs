//! No packet opens as a signal unless it was sealed, and whatever a guest seals is read safely.

#![no_main]

use std::time::Duration;

use backswing_shared::internal::turn::{Signal, SignalKeys};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let (mut guest, mut host) = SignalKeys::pair(&[7; 72]).unwrap();
    let header = &guest.seal(Duration::ZERO, Signal::Check { token: None })[..12];
    assert_eq!(host.open(bytes), None);
    assert_eq!(host.open(&[header, bytes].concat()), None);

    let sealed = guest.seal_bytes(Duration::ZERO, bytes.to_vec());
    if let Some(signal) = host.open(&sealed) {
        assert_eq!(host.open(&sealed), None);
        assert_eq!(host.open(&guest.seal(Duration::ZERO, signal)), Some(signal));
    }
});
