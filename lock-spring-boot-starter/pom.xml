<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.leasehold</groupId>
    <artifactId>leasehold-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>lock-spring-boot-starter</artifactId>
  <description>Auto-configuration, @DistributedLock, a CacheManager and health for Spring Boot</description>

  <dependencies>
    <dependency>
      <groupId>dev.leasehold</groupId>
      <artifactId>lock-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.leasehold</groupId>
      <artifactId>lock-redlock</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>dev.leasehold</groupId>
      <artifactId>lock-cache</artifactId>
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
