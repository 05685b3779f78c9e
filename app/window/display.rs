//! Reaching the desktop, and saying what to do when it can't be reached.

use anyhow::{Result, anyhow};
use winit::event_loop::{EventLoop, EventLoopBuilder};

/// Connects to the display.
pub fn connect() -> Result<EventLoop<()>> {
    build(EventLoop::builder())
}

/// The same, for a window that reads the clipboard. Ours is X11's, and a Wayland desktop may keep
/// that up to date only for X11 windows. So this opens one, where it can.
pub fn connect_with_clipboard() -> Result<EventLoop<()>> {
    #[allow(unused_mut, reason = "only some platforms have a choice")]
    let mut builder = EventLoop::builder();
    #[cfg(all(unix, not(target_vendor = "apple")))]
    if is_set("DISPLAY") && xkbcommon_dl::x11::xkbcommon_x11_option().is_some() {
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    }
    build(builder)
}

fn build(mut builder: EventLoopBuilder<()>) -> Result<EventLoop<()>> {
    #[cfg(all(unix, not(target_vendor = "apple")))]
    check_free_desktop()?;
    builder.build().map_err(|error| {
        let display = std::env::var("WAYLAND_DISPLAY")
            .or_else(|_| std::env::var("DISPLAY"))
            .unwrap_or_default();
        // winit puts a place in its own source before the cause.
        let error = error.to_string();
        let cause = error.rsplit(": ").next().unwrap_or_default();
        anyhow!("can't open a window on the display {display:?}: {cause}; {NO_WINDOW_NEEDED}")
    })
}

const NO_WINDOW_NEEDED: &str =
    "run this on a desktop, or try `backswing demo`, which needs no window";

#[cfg(all(unix, not(target_vendor = "apple")))]
fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

/// winit loads its keyboard libraries as it starts, and panics if one is missing.
#[cfg(all(unix, not(target_vendor = "apple")))]
fn check_free_desktop() -> Result<()> {
    use anyhow::ensure;

    let is_wayland = is_set("WAYLAND_DISPLAY") || is_set("WAYLAND_SOCKET");
    ensure!(
        is_wayland || is_set("DISPLAY"),
        "there is no display to open a window on: neither DISPLAY nor WAYLAND_DISPLAY is set; \
         {NO_WINDOW_NEEDED}"
    );
    ensure!(
        xkbcommon_dl::xkbcommon_option().is_some(),
        "the keyboard library libxkbcommon is missing; install it (on Debian and Ubuntu: \
         apt install libxkbcommon0)"
    );
    ensure!(
        is_wayland || xkbcommon_dl::x11::xkbcommon_x11_option().is_some(),
        "the keyboard library libxkbcommon-x11 is missing; install it (on Debian and Ubuntu: \
         apt install libxkbcommon-x11-0)"
    );
    Ok(())
}
