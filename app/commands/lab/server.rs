//! What the page can ask for. No request names a file.

use std::sync::Arc;

use axum::extract::{DefaultBodyLimit, Path, State};
use axum::http::StatusCode;
use axum::http::header::CONTENT_TYPE;
use axum::response::{Html, IntoResponse, Response};
use axum::routing::{get, post};
use axum::{Json, Router, middleware};
use backswing_lab::{OpenedRun, Replay, Request, manual, manual_files, page, replay_link};
use tokio::sync::Semaphore;

use super::guard;

/// Twice the longest link, which leaves room for the changes to it.
const MAX_REQUEST_BYTES: usize = 2 * replay_link::MAX_BYTES;
/// More requests than this wait their turn.
const REPLAYS_AT_ONCE: usize = 2;

struct Lab {
    opened: Option<OpenedRun>,
    turns: Arc<Semaphore>,
}

pub(super) fn routes(opened: Option<OpenedRun>, is_local: bool) -> Router {
    Router::new()
        .route("/", get(Html(page::INDEX)))
        .route("/{asset}", get(asset))
        .route("/docs/how-it-works", get(manual_page))
        .route("/api/opened", get(opened_run))
        .route("/api/replay", post(replay))
        .route("/api/save", post(save))
        .layer(DefaultBodyLimit::max(MAX_REQUEST_BYTES))
        .layer(middleware::from_fn_with_state(is_local, guard::admit))
        .with_state(Arc::new(Lab {
            opened,
            turns: Arc::new(Semaphore::new(REPLAYS_AT_ONCE)),
        }))
}

async fn asset(Path(name): Path<String>) -> Response {
    match page::asset(&name) {
        Some((media_type, bytes)) => ([(CONTENT_TYPE, media_type)], bytes).into_response(),
        None => (StatusCode::NOT_FOUND, "the lab has no such file").into_response(),
    }
}

async fn manual_page() -> Html<String> {
    Html(manual::served(&manual_files!("../../../docs")))
}

async fn opened_run(State(lab): State<Arc<Lab>>) -> Response {
    Json(lab.opened.as_ref().map(OpenedRun::contents)).into_response()
}

async fn replay(State(lab): State<Arc<Lab>>, Json(request): Json<Request>) -> Response {
    answer(lab, request, |replay| Ok(Json(replay).into_response())).await
}

async fn save(State(lab): State<Arc<Lab>>, Json(request): Json<Request>) -> Response {
    answer(lab, request, |replay| {
        Ok(Html(page::standalone(&replay)?).into_response())
    })
    .await
}

/// Makes the replay on a thread that may block.
async fn answer(
    lab: Arc<Lab>,
    request: Request,
    wrap: fn(Replay) -> anyhow::Result<Response>,
) -> Response {
    let turn = lab.turns.clone().acquire_owned().await;
    let work = move || {
        // Held here, because the work goes on even if the visitor has gone.
        let _turn = turn;
        request.replay(lab.opened.as_ref()).and_then(wrap)
    };
    match tokio::task::spawn_blocking(work).await {
        Ok(Ok(response)) => response,
        Ok(Err(error)) => (StatusCode::BAD_REQUEST, format!("{error:#}")).into_response(),
        Err(error) => (StatusCode::INTERNAL_SERVER_ERROR, error.to_string()).into_response(),
    }
}
