//! Whatever reads as an invite prints as the same one.

#![no_main]

use backswing_shared::Invite;
use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    // The version, a fingerprint and a secret; then further addresses and a relay.
    let with_routes = URL_SAFE_NO_PAD.encode([&[2; 49], bytes].concat());
    for text in [
        text.to_string(),
        format!("backswing://a:1/{with_routes}"),
        format!("backswing://{text}/AQ{}", "A".repeat(64)),
    ] {
        if let Ok(invite) = text.parse::<Invite>() {
            assert_eq!(invite.to_string().parse(), Ok(invite));
        }
    }
});
