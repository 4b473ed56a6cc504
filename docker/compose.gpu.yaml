services:
  trainer:
    image: webser:local-gpu
    build:
      context: ..
      dockerfile: docker/Dockerfile
      args:
        EXTRAS: --extra praat --extra gpu
    command: [worker, --queue, training, --gpu, "0"]
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: all
              capabilities: [gpu]
