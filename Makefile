export AWS_EC2_METADATA_DISABLED := true
export NO_GCE_CHECK := true

.PHONY: build demo sandbox sandbox-down check unit test e2e bench churn generate

build: node_modules/.package-lock.json
	@npm run --silent build

node_modules/.package-lock.json: package.json package-lock.json
	npm ci --ignore-scripts

demo: build
	@npx tsx sandbox/demo.ts

sandbox: build
	@npx tsx sandbox/main.ts up $(ARGS)

sandbox-down: node_modules/.package-lock.json
	@npx tsx sandbox/main.ts down

check: build
	npx prettier --check --log-level warn .
	npx oxlint --type-aware --deny-warnings
	npx knip --no-progress
	npx tsc
	npx tsc -p src/dashboard/page
	npx tsx scripts/reference-docs.ts --check
	npx tsx scripts/chart.ts --check
	npx tsx scripts/check-docs.ts

unit: build
	@npx tsx scripts/test-tiers.ts unit

test: check
	@npx tsx scripts/test-tiers.ts unit,cli,api pods
	@npx tsx scripts/test-tiers.ts faults

e2e: build
	@npx tsx scripts/test-tiers.ts e2e

bench: build
	@npx tsx bench/main.ts $(ARGS)

churn: build
	@npx tsx bench/churn.ts $(ARGS)

generate: build
	npx tsx scripts/reference-docs.ts
	npx tsx scripts/chart.ts
	npx tsx scripts/bridge.ts
	npx tsx sandbox/counter/build.ts
