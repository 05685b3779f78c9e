//! What `browser.js` offers: a clock, an alarm, and a [`Socket`].

use std::rc::Rc;
use std::time::Duration;

use wasm_bindgen::prelude::*;

use crate::socket::{Socket, SocketEvent, Support};

#[wasm_bindgen(module = "/src/io/browser.js")]
extern "C" {
    fn clock() -> f64;
    fn date() -> f64;
    #[wasm_bindgen(js_name = isSecure)]
    fn is_secure() -> bool;
    #[wasm_bindgen(js_name = hasWebTransport)]
    fn has_web_transport() -> bool;
    #[wasm_bindgen(js_name = isBarredFromLocal)]
    fn is_barred_from_local(is_loopback: bool) -> bool;
    #[wasm_bindgen(js_name = fillRandom)]
    pub fn fill_random(bytes: &mut [u8]);

    pub type Alarm;
    #[wasm_bindgen(constructor)]
    pub fn new() -> Alarm;
    #[wasm_bindgen(method)]
    pub fn listen(alarm: &Alarm, wake: &Closure<dyn Fn()>);
    #[wasm_bindgen(method, js_name = ringIn)]
    pub fn ring_in(alarm: &Alarm, milliseconds: f64);
    #[wasm_bindgen(method)]
    pub fn stop(alarm: &Alarm);

    type Session;
    #[wasm_bindgen(constructor)]
    fn new(alarm: &Alarm, url: &str, fingerprints: &[u8]) -> Session;
    #[wasm_bindgen(method)]
    fn poll(session: &Session) -> Option<Event>;
    #[wasm_bindgen(method)]
    fn write(session: &Session, bytes: &[u8]);
    #[wasm_bindgen(method, js_name = sendDatagram)]
    fn send_datagram(session: &Session, bytes: &[u8]);
    #[wasm_bindgen(method)]
    fn sign(session: &Session, key: &[u8], text: &[u8]);
    #[wasm_bindgen(method)]
    fn close(session: &Session, linger_ms: f64);
}

#[wasm_bindgen]
extern "C" {
    type Event;
    #[wasm_bindgen(method, getter)]
    fn kind(event: &Event) -> String;
    #[wasm_bindgen(method, getter)]
    fn bytes(event: &Event) -> Vec<u8>;
    #[wasm_bindgen(method, getter)]
    fn cause(event: &Event) -> String;
}

/// The time since the page began to load.
pub fn page_time() -> Duration {
    from_milliseconds(clock())
}

/// The browser's own WebTransport. It rings its alarm for each event.
pub struct BrowserSocket {
    alarm: Rc<Alarm>,
    session: Option<Session>,
}

impl BrowserSocket {
    pub fn new(alarm: Rc<Alarm>) -> Self {
        Self {
            alarm,
            session: None,
        }
    }
}

impl Socket for BrowserSocket {
    fn support(&self) -> Support {
        if !is_secure() {
            Support::InsecurePage
        } else if has_web_transport() {
            Support::Present
        } else {
            Support::Absent
        }
    }

    fn date(&self) -> Duration {
        from_milliseconds(date())
    }

    fn is_barred_from_local(&self, is_loopback: bool) -> bool {
        is_barred_from_local(is_loopback)
    }

    fn open(&mut self, url: &str, fingerprints: &[[u8; 32]]) {
        self.session = Some(Session::new(&self.alarm, url, fingerprints.as_flattened()));
    }

    fn poll_event(&mut self) -> Option<SocketEvent> {
        let event = self.session.as_ref()?.poll()?;
        Some(match event.kind().as_str() {
            "opened" => SocketEvent::Opened,
            "stream" => SocketEvent::Stream(event.bytes().into()),
            "datagram" => SocketEvent::Datagram(event.bytes().into()),
            "signed" => SocketEvent::Signed(event.bytes().into()),
            _ => SocketEvent::Closed(event.cause()),
        })
    }

    fn write(&mut self, bytes: &[u8]) {
        if let Some(session) = &self.session {
            session.write(bytes);
        }
    }

    fn send_datagram(&mut self, bytes: &[u8]) {
        if let Some(session) = &self.session {
            session.send_datagram(bytes);
        }
    }

    fn sign(&mut self, key: &[u8], text: &[u8]) {
        if let Some(session) = &self.session {
            session.sign(key, text);
        }
    }

    fn close(&mut self, linger: Duration) {
        if let Some(session) = self.session.take() {
            session.close(linger.as_secs_f64() * 1e3);
        }
    }
}

fn from_milliseconds(milliseconds: f64) -> Duration {
    Duration::try_from_secs_f64(milliseconds / 1e3).unwrap_or_default()
}
