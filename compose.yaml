# faqmatch on PostgreSQL and Redis. Set the three variables that are asked for, here in the shell or in a file .env.
name: faqmatch

services:
  faqmatch:
    build: .
    image: faqmatch:0.3.0
    ports:
      - 127.0.0.1:8000:8000
    environment:
      FAQMATCH_ADMIN_KEY: ${FAQMATCH_ADMIN_KEY:?set it to a long random text}
      FAQMATCH_MATCH_KEY: ${FAQMATCH_MATCH_KEY:?set it to another long random text}
      FAQMATCH_DATABASE_URL: postgresql://faq@postgres/faq
      FAQMATCH_REDIS_URL: redis://redis:6379/0
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text} # outside the URL, it needs no escaping
      # Optional: an endpoint that speaks the OpenAI protocol. Each is passed on only if it is set.
      FAQMATCH_LLM_URL:
      FAQMATCH_LLM_MODEL:
      FAQMATCH_LLM_KEY:
      FAQMATCH_MEMORY_BUDGET: ${FAQMATCH_MEMORY_BUDGET:-1024}
    volumes:
      - cache:/data # On PostgreSQL, the data folder holds only saved snapshots.
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    stop_grace_period: 30s
    restart: unless-stopped
    depends_on:
      postgres:
        condition: service_healthy
      redis:
        condition: service_started

  postgres:
    image: postgres:15
    environment:
      POSTGRES_USER: faq
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it to a long random text}
    volumes:
      - postgres:/var/lib/postgresql/data
    healthcheck:
      # Over TCP, as the server that runs during the first setup listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, faq]
      interval: 2s
      retries: 30
    restart: unless-stopped

  redis:
    image: redis:7-alpine
    command: [redis-server, --save, "", --maxmemory, 64mb, --maxmemory-policy, allkeys-lru]
    restart: unless-stopped

volumes:
  cache:
  postgres:
