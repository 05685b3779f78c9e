//! Whatever reads as a browser's invite prints as the same one, and has a time at which it expires.

#![no_main]

use std::time::SystemTime;

use backswing_shared::WebInvite;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for text in [
        text.to_owned(),
        format!("backswing-web://{text}/AQ{}", "A".repeat(109)),
        format!("backswing-web://host:1/AQ{text}{}", "A".repeat(105)),
    ] {
        if let Ok(invite) = text.parse::<WebInvite>() {
            assert!(invite.expires() > SystemTime::UNIX_EPOCH);
            assert_eq!(invite.to_string().parse(), Ok(invite));
        }
    }
});
