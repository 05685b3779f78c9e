//! The window itself: it hears keys, paces frames, and puts pixels on the screen.

use std::num::NonZeroU32;
use std::rc::Rc;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use backswing_arena::draw::{Canvas, DrawList, Fit, HEIGHT, Point, WIDTH};
use backswing_screen::{Button, Game, Hints, Seat};
use softbuffer::{Context, Surface};
use winit::application::ApplicationHandler;
use winit::dpi::PhysicalSize;
use winit::event::{KeyEvent, MouseButton, WindowEvent};
use winit::event_loop::{ActiveEventLoop, ControlFlow, EventLoop};
use winit::keyboard::{KeyCode, ModifiersState, PhysicalKey};
use winit::window::{Fullscreen, Window, WindowId};

use super::conclude;
use super::lobby::Lobby;
use super::session::Session;

/// For a screen that doesn't say how often it refreshes, in thousandths of a hertz.
const USUAL_RATE: u32 = 60_000;
const SLOWEST_RATE: u32 = 20_000;
const FASTEST_RATE: u32 = 360_000;

/// Shows `session` in a window, and `lobby` whenever there is none, until the window or the last of
/// them ends.
pub(super) fn show(
    display: EventLoop<()>,
    lobby: Option<Lobby>,
    session: Option<Session>,
) -> Result<()> {
    let mut shell = Shell {
        game: session.map(|session| Game::new(session, Hints::Window)),
        lobby,
        modifiers: ModifiersState::empty(),
        pointer: Point::default(),
        started: Instant::now(),
        surface: None,
        canvas: Canvas::default(),
        next_frame: Instant::now(),
        interval: interval(None),
        failure: None,
    };
    let ran = display.run_app(&mut shell);
    let outcome = match shell.game {
        Some(game) => conclude(game.into_seat()).map(drop),
        None => shell.lobby.map_or(Ok(()), Lobby::into_outcome),
    };
    ran.map_err(|error| anyhow!("the display failed: {error}"))?;
    shell.failure.map_or(outcome, Err)
}

type WindowSurface = Surface<Rc<Window>, Rc<Window>>;

struct Shell {
    game: Option<Game<Session>>,
    lobby: Option<Lobby>,
    modifiers: ModifiersState,
    pointer: Point,
    started: Instant,
    surface: Option<WindowSurface>,
    canvas: Canvas,
    /// softbuffer has no vsync, so frames are paced by the clock, at the screen's own rate.
    next_frame: Instant,
    interval: Duration,
    failure: Option<anyhow::Error>,
}

impl ApplicationHandler for Shell {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        match open(events) {
            Ok(surface) => {
                self.surface = Some(surface);
                self.choose_cursor();
            }
            Err(error) => self.fail(events, anyhow!("can't open a window: {error}")),
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let Some(window) = self
            .surface
            .as_ref()
            .map(|surface| surface.window().clone())
        else {
            return;
        };
        match event {
            WindowEvent::CloseRequested | WindowEvent::Destroyed => events.exit(),
            // A synthetic press is a key that was already down when the focus came, as in Alt+Tab.
            WindowEvent::KeyboardInput {
                event,
                is_synthetic: false,
                ..
            } => self.handle_key(events, &window, &event),
            WindowEvent::ModifiersChanged(modifiers) => self.modifiers = modifiers.state(),
            WindowEvent::MouseInput { button, state, .. } => {
                self.handle_click(button, state.is_pressed());
            }
            WindowEvent::CursorMoved { position, .. } => {
                let size = window.inner_size();
                let pos = Fit::snug(size.width, size.height).world_pos(position.x, position.y);
                self.pointer = Point::of(pos);
                if let Some(game) = &self.game {
                    game.seat().controls().point_at(pos);
                }
            }
            WindowEvent::Focused(false) => {
                if let Some(game) = &self.game {
                    game.seat().controls().release_all();
                }
            }
            // The window may now be on another screen.
            WindowEvent::Moved(_) | WindowEvent::Resized(_) | WindowEvent::Focused(true) => {
                self.interval = interval(
                    window
                        .current_monitor()
                        .and_then(|screen| screen.refresh_rate_millihertz()),
                );
            }
            WindowEvent::RedrawRequested => {
                if let Err(error) = self.draw(window.inner_size()) {
                    self.fail(events, anyhow!("can't draw in the window: {error}"));
                }
            }
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.enter_or_leave_match();
        if self.has_ended() {
            return events.exit();
        }
        let now = Instant::now();
        if now >= self.next_frame {
            // Frames keep to their beat, and those that were missed are not made up.
            self.next_frame += self.interval;
            if self.next_frame <= now {
                self.next_frame = now + self.interval;
            }
            if let Some(surface) = &self.surface {
                surface.window().request_redraw();
            }
        }
        events.set_control_flow(ControlFlow::WaitUntil(self.next_frame));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The window has to go while its connection to the display is still open.
        self.surface = None;
        // After Cmd+Q or the Dock's Quit, macOS ends the process as soon as this returns.
        if cfg!(target_os = "macos")
            && let Some(game) = &self.game
        {
            game.seat().wind_down();
        }
    }
}

impl Shell {
    fn enter_or_leave_match(&mut self) {
        let Some(lobby) = &mut self.lobby else {
            return;
        };
        if let Some(game) = self.game.take_if(|game| game.seat().has_ended()) {
            lobby.handle_ending(conclude(game.into_seat()));
            self.choose_cursor();
        } else if self.game.is_none()
            && let Some(session) = lobby.poll()
        {
            self.game = Some(Game::new(session, Hints::Window));
            self.choose_cursor();
        }
    }

    fn has_ended(&self) -> bool {
        match (&self.game, &self.lobby) {
            (Some(game), None) => game.seat().has_ended(),
            (Some(_), Some(_)) => false,
            (None, lobby) => lobby.as_ref().is_none_or(Lobby::is_closed),
        }
    }

    /// The game draws a sight of its own.
    fn choose_cursor(&self) {
        if let Some(surface) = &self.surface {
            surface.window().set_cursor_visible(self.game.is_none());
        }
    }

    fn handle_key(&mut self, events: &ActiveEventLoop, window: &Window, key: &KeyEvent) {
        let is_pressed = key.state.is_pressed();
        if key.physical_key == KeyCode::F11 {
            if is_pressed && !key.repeat {
                window.set_fullscreen(match window.fullscreen() {
                    Some(_) => None,
                    None => Some(Fullscreen::Borderless(None)),
                });
            }
        } else if let Some(game) = &mut self.game {
            match key.physical_key {
                _ if key.repeat => {}
                PhysicalKey::Code(KeyCode::Escape) if is_pressed => events.exit(),
                PhysicalKey::Code(code) => {
                    if let Some(button) = key_button(code) {
                        game.handle_button(button, is_pressed);
                    }
                }
                PhysicalKey::Unidentified(_) => {}
            }
        } else if is_pressed && let Some(lobby) = &mut self.lobby {
            lobby.handle_key(key, self.modifiers);
        }
    }

    fn handle_click(&mut self, button: MouseButton, is_pressed: bool) {
        let Some(button) = mouse_button(button) else {
            return;
        };
        if let Some(game) = &mut self.game {
            game.handle_button(button, is_pressed);
        } else if is_pressed && let Some(lobby) = &mut self.lobby {
            lobby.handle_click(self.pointer);
        }
    }

    fn draw(&mut self, size: PhysicalSize<u32>) -> Result<(), softbuffer::SoftBufferError> {
        let mut picture = || match (&mut self.game, &self.lobby) {
            (Some(game), _) => game.draw(self.started.elapsed()),
            (None, Some(lobby)) => lobby.draw(self.started.elapsed()),
            (None, None) => DrawList::default(),
        };
        let (Some(surface), Some(width), Some(height)) = (
            &mut self.surface,
            NonZeroU32::new(size.width),
            NonZeroU32::new(size.height),
        ) else {
            // A minimised window has no size, and must still keep up with the news.
            picture();
            return Ok(());
        };
        surface.resize(width, height)?;
        // Waiting for the buffer comes first, so that the picture isn't stale by the time it shows.
        let mut framebuffer = surface.buffer_mut()?;
        self.canvas.paint(&picture());
        self.canvas
            .show(Fit::snug(size.width, size.height), &mut framebuffer);
        framebuffer.present()
    }

    fn fail(&mut self, events: &ActiveEventLoop, error: anyhow::Error) {
        self.failure = Some(error);
        events.exit();
    }
}

/// winit takes its keys' names from the same standard as browsers do.
fn key_button(code: KeyCode) -> Option<Button> {
    Button::key(&format!("{code:?}"))
}

fn mouse_button(button: MouseButton) -> Option<Button> {
    match button {
        MouseButton::Left => Some(Button::LeftMouse),
        MouseButton::Middle => Some(Button::MiddleMouse),
        MouseButton::Right => Some(Button::RightMouse),
        _ => None,
    }
}

fn open(events: &ActiveEventLoop) -> Result<WindowSurface, Box<dyn std::error::Error>> {
    let canvas = PhysicalSize::new(WIDTH as u32, HEIGHT as u32);
    let screen = events
        .primary_monitor()
        .or_else(|| events.available_monitors().next())
        .map(|screen| screen.size());
    // An eighth of the height is left for a title bar and a taskbar.
    let (width, height) = match screen {
        Some(screen) => Fit::snug(screen.width, screen.height * 7 / 8).size(),
        None => (2 * canvas.width, 2 * canvas.height),
    };
    let attributes = Window::default_attributes()
        .with_title("Backswing")
        .with_inner_size(PhysicalSize::new(width, height))
        .with_min_inner_size(canvas);
    let window = Rc::new(events.create_window(attributes)?);
    Ok(Surface::new(&Context::new(window.clone())?, window)?)
}

fn interval(millihertz: Option<u32>) -> Duration {
    let rate = millihertz.filter(|&rate| rate > 0).unwrap_or(USUAL_RATE);
    Duration::from_secs(1000) / rate.clamp(SLOWEST_RATE, FASTEST_RATE)
}
