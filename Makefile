# `make` builds into $(BUILD), laid out as an installation. `make install PREFIX=P` copies that to P.
# Nothing in it knows its own path, so it can be moved afterwards.
PREFIX ?= /usr/local
BUILD ?= build
DIST ?= dist
GO ?= go
CFLAGS ?= -O2 -g

# Go passes over folders whose names start with an underscore.
GENERATED := $(BUILD)/_generated
LIB := $(BUILD)/lib
PRIVATE := $(LIB)/gorun
SHIM := $(wildcard bindings/c/shim/*.c)
HEADERS := $(wildcard bindings/c/shim/*.h) bindings/c/bridge/core.h
SHARED = $(CC) $(CFLAGS) -std=c11 -Wall -Wextra -shared -fPIC -fvisibility=hidden -Wl,-z,defs $(LDFLAGS)

.PHONY: all commands library install tarball deb clean FORCE
all: commands library

commands: $(BUILD)/bin/gorun $(BUILD)/bin/mpiexec $(BUILD)/bin/gorun-bench

library: $(PRIVATE)/libgorun.so $(LIB)/libmpi_abi.so $(PRIVATE)/libmpi.so.40 $(PRIVATE)/libmpi.so.12 \
	$(PRIVATE)/redirect.so $(BUILD)/include/mpi.h $(BUILD)/include/mpi-ext.h \
	$(BUILD)/bin/mpicc $(BUILD)/bin/mpicxx $(LIB)/pkgconfig/gorun.pc

$(BUILD)/bin/gorun: FORCE
	CGO_ENABLED=0 $(GO) build -o $@ ./launcher/gorun

# The standard's name for the launcher. CMake's FindMPI looks for mpicc beside it.
$(BUILD)/bin/mpiexec: | $(BUILD)/bin/gorun
	ln -sf gorun $@

$(BUILD)/bin/gorun-bench: FORCE
	CGO_ENABLED=0 $(GO) build -o $@ ./bench/gorun-bench

$(GENERATED)/dispatch.go: $(wildcard bindings/c/table/* bindings/c/generate/*.go bindings/c/generate/templates/*)
	mkdir -p $(GENERATED) $(BUILD)/bin $(BUILD)/include $(PRIVATE) $(LIB)/pkgconfig
	$(GO) run ./bindings/c/generate $(addprefix $(GENERATED)/,entries.c standard.c openmpi.c mpich.c mpi.h \
		constants.go compatibility.md dispatch.go)

$(PRIVATE)/libgorun.so: $(GENERATED)/dispatch.go FORCE
	CGO_ENABLED=1 $(GO) build -buildmode=c-shared -o $(GENERATED)/libgorun.so $<
	cmp -s $(GENERATED)/libgorun.so $@ || install $(GENERATED)/libgorun.so $@

# Open MPI's and MPICH's names stay out of the loader's usual path, where they would hide the real ones.
$(LIB)/libmpi_abi.so.1: ABI = standard
$(PRIVATE)/libmpi.so.40: ABI = openmpi
$(PRIVATE)/libmpi.so.12: ABI = mpich
$(LIB)/libmpi_abi.so.1 $(PRIVATE)/libmpi.so.40 $(PRIVATE)/libmpi.so.12: $(GENERATED)/dispatch.go $(SHIM) $(HEADERS)
	$(SHARED) -DABI_$(ABI) -Ibindings/c/shim -Wl,-soname,$(@F) -Wl,-z,nodelete -o $@ \
		$(SHIM) $(GENERATED)/entries.c $(GENERATED)/$(ABI).c -ldl -pthread

$(LIB)/libmpi_abi.so: $(LIB)/libmpi_abi.so.1
	ln -sf $(<F) $@

# It is loaded into every program of a job, and a libc of its own would slow each one's start.
$(PRIVATE)/redirect.so: bindings/c/redirect/audit.c | $(GENERATED)/dispatch.go
	$(SHARED) -ffreestanding -fno-stack-protector -fno-tree-loop-distribute-patterns -nostdlib -o $@ $<

$(BUILD)/include/mpi.h: $(GENERATED)/dispatch.go
	cp $(GENERATED)/mpi.h $@

$(BUILD)/include/mpi-ext.h: bindings/c/install/mpi-ext.h | $(GENERATED)/dispatch.go
	cp $< $@

$(BUILD)/bin/mpicc $(BUILD)/bin/mpicxx: bindings/c/install/mpicc | $(GENERATED)/dispatch.go
	install $< $@

$(LIB)/pkgconfig/gorun.pc: bindings/c/install/gorun.pc | $(GENERATED)/dispatch.go
	cp $< $@

install: all
	mkdir -p "$(DESTDIR)$(PREFIX)"
	cp -RP --remove-destination $(BUILD)/bin $(BUILD)/include $(LIB) "$(DESTDIR)$(PREFIX)"
	mkdir -p "$(DESTDIR)$(PREFIX)/share/man/man1" "$(DESTDIR)$(PREFIX)/share/bash-completion/completions"
	$(BUILD)/bin/gorun manual >"$(DESTDIR)$(PREFIX)/share/man/man1/gorun.1"
	$(BUILD)/bin/gorun completion bash >"$(DESTDIR)$(PREFIX)/share/bash-completion/completions/gorun"

tarball deb: all
	packaging/package.sh $@ "$(BUILD)" "$(DIST)"

clean:
	rm -rf $(BUILD)/bin $(BUILD)/include $(LIB) $(GENERATED)
