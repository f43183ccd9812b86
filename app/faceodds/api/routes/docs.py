"""The OpenAPI page: Swagger UI, from files that this service serves itself."""

from fastapi import APIRouter, Request
from fastapi.openapi.docs import get_swagger_ui_html
from fastapi.responses import HTMLResponse

STATIC_URL = "/static-offline-docs"
# Left alone, Swagger UI pours a form's inner state into the JSON box when the body's type changes.
_PLUGINS = b"""plugins: [{statePlugins: {oas3: {wrapActions: {
    setRequestContentType: (set, {oas3Actions, oas3Selectors}) => ({value, pathMethod}) => {
        const before = oas3Selectors.requestContentType(...pathMethod);
        set({value, pathMethod});
        if (before && before !== value) oas3Actions.setRequestBodyValue({pathMethod});
    },
}}}}],
"""

router = APIRouter(include_in_schema=False)


@router.get("/docs")
async def docs_page(request: Request) -> HTMLResponse:
    root = request.scope.get("root_path", "")
    page = get_swagger_ui_html(
        openapi_url=f"{root}/openapi.json",
        title="faceodds API",
        swagger_js_url=f"{root}{STATIC_URL}/swagger-ui-bundle.js",
        swagger_css_url=f"{root}{STATIC_URL}/swagger-ui.css",
        swagger_favicon_url=f"{root}{STATIC_URL}/favicon.png",
        swagger_ui_parameters={"validatorUrl": None},
    )
    # FastAPI writes its options as JSON, which has no functions.
    return HTMLResponse(bytes(page.body).replace(b"presets:", _PLUGINS + b"presets:"))
