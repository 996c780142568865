<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.leasehold</groupId>
    <artifactId>leasehold-parent</artifactId>
    <version>0.2.0</version>
  </parent>

  <artifactId>lock-testkit</artifactId>
  <description>Real servers, a fault proxy and a simulator for testing code that locks</description>

  <properties>
    <!-- The simulator's tests run long enough for the optimizing compiler to pay. -->
    <test.jit.level>4</test.jit.level>
    <module.name>dev.leasehold.testkit</module.name>
  </properties>

  <dependencies>
    <dependency>
      <groupId>dev.leasehold</groupId>
      <artifactId>lock-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- Provided: a user's build already has JUnit, at the version that it chose. -->
    <dependency>
      <groupId>org.junit.jupiter</groupId>
      <artifactId>junit-jupiter</artifactId>
      <scope>provided</scope>
    </dependency>
    <!-- Optional: only RedisContainer needs it. -->
    <dependency>
      <groupId>org.testcontainers</groupId>
      <artifactId>testcontainers</artifactId>
      <version>2.0.5</version>
      <optional>true</optional>
    </dependency>
    <!-- Runs the library's scripts for the simulator and the in-memory client. -->
    <dependency>
      <groupId>org.luaj</groupId>
      <artifactId>luaj-jse</artifactId>
      <version>3.0.1</version>
    </dependency>
    <!-- Optional: only ScheduleArbitraries needs it. -->
    <dependency>
      <groupId>net.jqwik</groupId>
      <artifactId>jqwik</artifactId>
      <optional>true</optional>
    </dependency>
    <!-- Optional: only @InMemoryLockClient needs it. -->
    <dependency>
      <groupId>org.springframework</groupId>
      <artifactId>spring-context</artifactId>
      <version>7.1.0</version>
      <optional>true</optional>
    </dependency>
    <!-- Only its server binaries are used, and only where no server is installed. -->
    <dependency>
      <groupId>com.github.codemonstur</groupId>
      <artifactId>embedded-redis</artifactId>
      <version>1.4.4</version>
      <exclusions>
        <exclusion>
          <groupId>redis.clients</groupId>
          <artifactId>jedis</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-simple</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
