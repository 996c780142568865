<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.leasehold</groupId>
    <artifactId>leasehold-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>lock-fencing</artifactId>
  <description>SQL rows, Redis keys and in-memory state that refuse a stale token</description>

  <dependencies>
    <dependency>
      <groupId>dev.leasehold</groupId>
      <artifactId>lock-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.leasehold</groupId>
      <artifactId>lock-testkit</artifactId>
      <version>${project.version}</version>
      <scope>test</scope>
    </dependency>
  </dependencies>
</project>
