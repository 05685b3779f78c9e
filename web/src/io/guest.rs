//! A guest for a page's frame loop.

use std::cell::{Cell, RefCell, RefMut};
use std::rc::Rc;
use std::time::Duration;

use backswing_guest::{
    Figures, Frame, Guest, GuestEvent, GuestOptions, JoinProgress, Pilot, Readings, SendError,
    Traffic,
};
use backswing_shared::{Game, Goodbye, Playout, Prediction, WebInvite};
use wasm_bindgen::closure::Closure;

use super::browser::{Alarm, BrowserSocket, fill_random, page_time};
use crate::carrier::Carrier;
use crate::driver::Driver;
use crate::log::MemoryLog;
use crate::transport::WebTransport;
use crate::{LogFile, WebError};

/// A guest in a browser: give it your input, and ask it what to draw.
///
/// It joins, steps and reconnects by itself, on the page's timers and as messages arrive, so it
/// keeps time however slowly you draw, and in a hidden tab. No call waits. Dropping it leaves at
/// once.
///
/// ```ignore
/// let guest = WebGuest::<Tag>::builder(&invite.parse()?).join();
///
/// // In each animation frame:
/// guest.hold(Keys { run: 1, tag: false });
/// if let Some(frame) = guest.frame() {
///     // Draw `frame.me` and `frame.view.entities()`.
/// }
/// if let Some(Err(error)) = guest.poll_ending() {
///     // Show `error` as text.
/// }
/// ```
pub struct WebGuest<G: Game> {
    shared: Rc<Shared<G>>,
    /// What the alarm calls.
    _wake: Closure<dyn Fn()>,
}

struct Shared<G: Game> {
    driver: RefCell<Driver<G>>,
    alarm: Rc<Alarm>,
    clock: Cell<Clock>,
}

/// The guest's time, which starts at zero.
#[derive(Clone, Copy)]
enum Clock {
    /// From that time of the page's.
    RunningSince(Duration),
    StoppedAt(Duration),
}

impl<G: Game> WebGuest<G> {
    /// Starts setting up a guest of the host of `invite`.
    pub fn builder(invite: &WebInvite) -> WebGuestBuilder<G> {
        let alarm = Rc::new(Alarm::new());
        let transport = WebTransport::new(BrowserSocket::new(alarm.clone()), invite.clone());
        WebGuestBuilder::new(alarm, Box::new(transport))
    }

    /// For a host that runs in the page itself.
    #[doc(hidden)]
    pub fn builder_over(carrier: impl Carrier + 'static) -> WebGuestBuilder<G> {
        WebGuestBuilder::new(Rc::new(Alarm::new()), Box::new(carrier))
    }

    /// Sets the input of every step from now on. Until then it is the default. If that changes it,
    /// the next step is judged in the frame that is on the screen now.
    ///
    /// A page hears no key go up while it lacks the focus, so hold the default on `blur`.
    pub fn hold(&self, input: G::Input) {
        self.driver().hold(self.shared.now(), input);
    }

    /// Sets the input of exactly one step, in place of what is held. Use it for a key press, which
    /// is then neither lost nor doubled at any frame rate, and is judged in the frame that is on
    /// the screen now. Taps queue, up to the last 15.
    pub fn tap(&self, input: G::Input) {
        self.driver().tap(self.shared.now(), input);
    }

    /// What to draw now, or nothing while it is joining. The last frame that this gave is taken to
    /// be on the screen, so pass on the player's input first.
    pub fn frame(&self) -> Option<Frame<G>> {
        // A page that is busy drawing may put its timers off, and a step with them.
        self.shared.run();
        self.driver().guest.frame(self.shared.now())
    }

    /// Has the next step judged in the frame that is on the screen now. Only a
    /// [pilot](WebGuestBuilder::pilot) needs it. See [`Guest::pin_frame`].
    pub fn pin_frame(&self) {
        self.driver().guest.pin_frame(self.shared.now());
    }

    /// Sends a reliable message to the game on the host. See [`Guest::send`].
    pub fn send(&self, message: G::Message) -> Result<(), SendError> {
        self.driver().guest.send(message)
    }

    /// The next thing that happened. Messages come first, and 90,000 of them can wait however many
    /// other events do.
    pub fn poll_event(&self) -> Option<GuestEvent<G::Message>> {
        self.driver().poll_event()
    }

    /// Whether there has ever been a frame to draw.
    pub fn has_joined(&self) -> bool {
        self.driver().has_joined()
    }

    /// While a large level or first snapshot is on its way, how much of it has come: for a loading
    /// bar.
    pub fn join_progress(&self) -> Option<JoinProgress> {
        self.driver().guest.join_progress()
    }

    /// The name that the host gave us, or until then the one that we ask for.
    pub fn name(&self) -> String {
        self.driver().guest.name().to_owned()
    }

    /// The counts so far.
    pub fn figures(&self) -> Figures {
        self.driver().guest.figures().clone()
    }

    /// How the netcode stands.
    pub fn readings(&self) -> Option<Readings> {
        self.driver().guest.readings(self.shared.now())
    }

    /// How the connection stands. A page can't see that, so it is as the host last reported it.
    pub fn traffic(&self) -> Traffic {
        self.driver().traffic()
    }

    /// Changes the playout rule.
    pub fn set_playout(&self, playout: Playout) {
        self.driver().guest.set_playout(playout);
    }

    /// Changes the prediction mode.
    pub fn set_prediction(&self, prediction: Prediction) {
        self.driver().guest.set_prediction(prediction);
    }

    /// Starts to leave. It waits up to 3 s for the last verdicts, and then
    /// [`poll_ending`](Self::poll_ending) gives something.
    pub fn request_leave(&self) {
        self.driver().leave(self.shared.now());
        self.shared.alarm.ring_in(0.0);
    }

    /// Why it failed to join, or how its match ended, once it has. It is given once.
    pub fn poll_ending(&self) -> Option<Result<Goodbye, WebError>> {
        self.driver().ending.take()
    }

    /// What this guest saw, if it [keeps a log](WebGuestBuilder::keep_log), for `backswing audit`
    /// to hold against the hit log. The files are whole once the match has ended for it.
    /// `link` names a bad link that it played through, or is `none`.
    pub fn log_files(&self, link: impl ToString) -> Vec<LogFile> {
        let driver = self.driver();
        match &driver.log {
            Some(log) => log.files(&driver.summary(link.to_string()), driver.has_ended()),
            None => Vec::new(),
        }
    }

    /// Stops time, or lets it go on. Only for a host that runs in the page itself, by the same
    /// clock.
    #[doc(hidden)]
    pub fn stop_clock(&self, is_stopped: bool) {
        let now = self.shared.now();
        self.shared.clock.set(if is_stopped {
            Clock::StoppedAt(now)
        } else {
            Clock::RunningSince(page_time().saturating_sub(now))
        });
        self.shared.alarm.ring_in(0.0);
    }

    fn driver(&self) -> RefMut<'_, Driver<G>> {
        self.shared.driver.borrow_mut()
    }
}

impl<G: Game> Drop for WebGuest<G> {
    fn drop(&mut self) {
        self.shared.alarm.stop();
    }
}

impl<G: Game> Shared<G> {
    fn now(&self) -> Duration {
        match self.clock.get() {
            Clock::RunningSince(start) => page_time().saturating_sub(start),
            Clock::StoppedAt(time) => time,
        }
    }

    fn run(&self) {
        if let Clock::RunningSince(_) = self.clock.get()
            && let Some(due) = self.driver.borrow_mut().run(self.now())
        {
            let wait = due.saturating_sub(self.now());
            self.alarm.ring_in(wait.as_secs_f64() * 1e3);
        }
    }
}

/// A [`WebGuest`] that has yet to join.
#[must_use]
pub struct WebGuestBuilder<G: Game> {
    alarm: Rc<Alarm>,
    carrier: Box<dyn Carrier>,
    options: GuestOptions,
    keeps_log: bool,
    pilot: Option<Box<dyn Pilot<G>>>,
}

impl<G: Game> WebGuestBuilder<G> {
    fn new(alarm: Rc<Alarm>, carrier: Box<dyn Carrier>) -> Self {
        Self {
            alarm,
            carrier,
            options: GuestOptions::default(),
            keeps_log: false,
            pilot: None,
        }
    }

    /// The guest's settings.
    pub fn options(self, options: GuestOptions) -> Self {
        Self { options, ..self }
    }

    /// Whether to keep what this guest saw, up to 64 MiB, for [`log_files`](WebGuest::log_files).
    pub fn keep_log(self, keeps_log: bool) -> Self {
        Self { keeps_log, ..self }
    }

    /// Takes each step's input from `pilot`, in place of [`hold`](WebGuest::hold) and
    /// [`tap`](WebGuest::tap). It hears every event, and [`poll_event`](WebGuest::poll_event) still
    /// gives them too. It runs within the guest, so it must not call the guest.
    pub fn pilot(self, pilot: impl Pilot<G> + 'static) -> Self {
        Self {
            pilot: Some(Box::new(pilot)),
            ..self
        }
    }

    /// Puts something between the guest and its connection, such as a simulated link.
    #[doc(hidden)]
    pub fn through<C: Carrier + 'static>(self, wrap: impl FnOnce(Box<dyn Carrier>) -> C) -> Self {
        Self {
            carrier: Box::new(wrap(self.carrier)),
            ..self
        }
    }

    /// Starts to join, and returns at once. If that fails, [`poll_ending`](WebGuest::poll_ending)
    /// says why.
    pub fn join(self) -> WebGuest<G>
    where
        G::Input: Default,
    {
        let mut token = [0; 16];
        fill_random(&mut token);
        let guest = Guest::new(self.options, token);
        let mut driver = Driver::new(Duration::ZERO, guest, self.carrier);
        driver.pilot = self.pilot;
        driver.log = self.keeps_log.then(MemoryLog::default);
        let shared = Rc::new(Shared {
            driver: RefCell::new(driver),
            alarm: self.alarm,
            clock: Cell::new(Clock::RunningSince(page_time())),
        });

        let woken = shared.clone();
        let wake = Closure::<dyn Fn()>::new(move || woken.run());
        shared.alarm.listen(&wake);
        shared.alarm.ring_in(0.0);
        WebGuest {
            shared,
            _wake: wake,
        }
    }
}
