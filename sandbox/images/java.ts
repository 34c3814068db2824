import type { Layer } from './image.ts';

// Beside Java, the programs and libraries that scripts may expect of the official images.
const packages = [
  'openjdk-17-jre-headless',
  'ca-certificates',
  'curl',
  'wget',
  'gettext-base',
  'gosu',
  'libjemalloc2',
  'libsnappy1v5',
  'procps',
];

/** Debian with Java 17 where Eclipse Temurin's images, on which the official ones build, have it. */
export const javaLayer: Layer = {
  name: 'debian-java-17',
  script: `
    debootstrap --variant=minbase --include=${packages.join(',')} bookworm . || { tail debootstrap/debootstrap.log; exit 1; }
    rm -rf var/cache/apt/* var/lib/apt/lists/* usr/share/doc/* usr/share/man/* usr/share/locale/* dev/*
    rm -f etc/resolv.conf etc/hostname
    mkdir -p opt/java
    ln -s /usr/lib/jvm/java-17-openjdk-$(dpkg --print-architecture) opt/java/openjdk
    ln -s libjemalloc.so.2 usr/lib/$(uname -m)-linux-gnu/libjemalloc.so
  `,
};

export const javaHome = '/opt/java/openjdk';
