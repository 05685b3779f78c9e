//! Whatever a router answers by PCP, NAT-PMP or UPnP, an error about it is short and plain.

#![no_main]

use backswing_host::internal::errors_in_router_answer;
use backswing_shared::internal::text::plain_text;

libfuzzer_sys::fuzz_target!(|answer: &[u8]| {
    // A fuzzer would never hit on these names by itself.
    let text = String::from_utf8_lossy(answer);
    let (first, second) = text.split_once('|').unwrap_or((&text, ""));
    let named = format!(
        "<URLBase>{first}</URLBase><service>\
         <serviceType>urn:schemas-upnp-org:service:WANIPConnection:1</serviceType>\
         <controlURL>{second}</controlURL></service>\
         <errorCode>{first}</errorCode><errorDescription>{second}</errorDescription>\n\
         Location: {first}"
    );
    for answer in [answer, named.as_bytes()] {
        for error in errors_in_router_answer(answer) {
            let error = error.to_string();
            assert!(error.chars().count() < 400 && plain_text(&error) == error);
        }
    }
});
