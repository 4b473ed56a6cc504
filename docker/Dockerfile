FROM python:3.14-slim AS build
RUN pip install --no-cache-dir "uv>=0.9"
WORKDIR /source
ENV UV_PROJECT_ENVIRONMENT=/opt/webser UV_COMPILE_BYTECODE=1 UV_NO_CACHE=1
ARG EXTRAS="--extra praat"
# Parselmouth has no wheel for Linux on ARM, so there the image lacks the Praat recipes.
RUN if [ "$(uname -m)" != x86_64 ]; then echo "--no-install-package praat-parselmouth"; fi > /omitted
# The dependencies come first, so that a change to the code does not fetch TensorFlow again.
COPY pyproject.toml uv.lock ./
RUN uv sync --locked --no-dev --no-install-project $EXTRAS $(cat /omitted)
COPY . .
RUN uv sync --locked --no-dev --no-editable $EXTRAS $(cat /omitted)

FROM python:3.14-slim
RUN useradd --uid 10001 --create-home webser && install -d -o webser -m 700 /data
COPY --from=build /opt/webser /opt/webser
ENV PATH=/opt/webser/bin:$PATH WEBSER_HOME=/data HF_HOME=/data/huggingface
USER 10001
VOLUME /data
EXPOSE 8000
ENTRYPOINT ["webser"]
CMD ["serve", "--host", "0.0.0.0"]
